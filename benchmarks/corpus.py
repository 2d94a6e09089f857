"""A seeded wiki of made-up engineering notes, of about 120 words each."""

import itertools
import random
from pathlib import Path

PROJECT = "bench"
PROJECTS = 10
_WORDS = """
cache request server deploy build test database index query token session user order price cart
payment retry timeout queue worker migration schema column table lock thread memory file folder
config release branch commit review error log metric alert dashboard proxy gateway route header
cookie browser render layout style image upload download email template locale currency invoice
refund stock search filter page limit batch stream event webhook signature certificate domain
container cluster node volume backup restore snapshot replica shard partition latency budget flag
fails returns keeps drops reads writes sends checks needs uses runs blocks slows breaks holds
stale empty large slow shared local remote nightly manual broken missing signed expired cold warm
"""
_GLUE = ["the", "a", "of", "to", "and", "in", "is", "when", "for", "with", "not", "on", "after"]
_TYPES = ("decision", "gotcha", "fact", "procedure", "rule", "note")


def _vocabulary():
    """Real words first, then rarer compounds and identifiers, for a long tail."""
    words = _WORDS.split()
    pairs = list(itertools.permutations(words, 2))
    random.Random(0).shuffle(pairs)
    styles = (lambda a, b: a + b, lambda a, b: f"{a}_{b}", lambda a, b: a + b.title())
    return words + [styles[n % 3](*pair) for n, pair in enumerate(pairs[:12_000])]


VOCABULARY = _vocabulary()
_ZIPF = list(itertools.accumulate(1 / (rank + 10) ** 1.2 for rank in range(len(VOCABULARY))))


def words(rng, count):
    return rng.choices(VOCABULARY, cum_weights=_ZIPF, k=count)


def sentence(rng, length=12):
    chosen = [rng.choice(_GLUE) if rng.random() < 0.35 else word for word in words(rng, length)]
    return " ".join(chosen).capitalize() + "."


def notes(pages, seed=1, types=_TYPES):
    """Each note as (name, title, type, body)."""
    rng = random.Random(seed)
    for number in range(pages):
        title = f"{' '.join(words(rng, 4)).capitalize()} {number}"
        paragraphs = (" ".join(sentence(rng) for _ in range(5)) for _ in range(2))
        link = f" See [[note-{rng.randrange(pages)}]]." if rng.random() < 0.3 else ""
        yield f"note-{number}", title, rng.choice(types), "\n\n".join(paragraphs) + link


def queries(count, seed=2):
    rng = random.Random(seed)
    return [" ".join(words(rng, rng.randint(2, 5))) for _ in range(count)]


def make_wiki(root: Path, pages, seed=1, types=_TYPES):
    """Four pages in five are in the project `bench`; the rest are global or in other projects."""
    scopes = ["global"] + [f"projects/other-{n}" for n in range(PROJECTS - 1)]
    for scope in (*scopes, f"projects/{PROJECT}"):
        (root / scope).mkdir(parents=True, exist_ok=True)
        name = "_global.md" if scope == "global" else "_project.md"
        (root / scope / name).write_text("---\nformat: 1\n---\n")
    for number, (name, title, kind, body) in enumerate(notes(pages, seed, types)):
        scope = f"projects/{PROJECT}" if number % 5 else scopes[number // 5 % len(scopes)]
        (folder := root / scope / f"{kind}s").mkdir(exist_ok=True)
        created = f"2026-{number % 12 + 1:02}-{number % 28 + 1:02}T09:00:00Z"
        header = (
            f"id: {name}\ntitle: {title}\ntype: {kind}\ntags: [t{number % 40}]\ncreated: {created}"
        )
        (folder / f"{name}.md").write_text(f"---\n{header}\n---\n{body}\n")
