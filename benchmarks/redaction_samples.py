"""Makes up secrets, and text that only looks like them, from the forms in redaction_forms/.

A form is one line, in which `⏎` is a line break and `«…»` is filled in at random:
`«password»` or `«key»` with any of several styles, and `«hex32»` with 32 of that alphabet.
In a form of secrets, all that is filled in is secret, unless it is written `«~hex32»`.
`¦` stands for nothing: it keeps scanners from taking a form for a leak.
"""

import random
import re
import string
from pathlib import Path
from typing import NamedTuple

FORMS = Path(__file__).with_name("redaction_forms")
ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "url": ALNUM + "-_",
    "base": ALNUM + "+/",
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "letters": string.ascii_letters,
    "digits": string.digits,
}
WORDS = [
    "walrus",
    "marmot",
    "copper",
    "velvet",
    "harbor",
    "tundra",
    "pickle",
    "dragon",
    "meadow",
    "falcon",
    "cobalt",
    "juniper",
]
LEET = str.maketrans("aeo", "@30")
TELLING_CHARS = 5


class Sample(NamedTuple):
    group: str
    form: str
    text: str
    secrets: list[str]

    def is_caught(self, redacted):
        """No five characters in a row are left of any secret."""
        public = re.sub("«.*?»", " ", self.form)
        starts = ((secret, at) for secret in self.secrets for at in range(len(secret)))
        parts = (secret[at : at + TELLING_CHARS] for secret, at in starts)
        left = re.sub(r"\[REDACTED:[a-z-]+\]", " ", redacted)
        return not any(len(p) == TELLING_CHARS and p in left and p not in public for p in parts)


def samples(name, each, seed=1):
    """`each` samples of every form in one file. A line that starts with `## ` names a group."""
    chance, group = random.Random(seed), ""
    for line in (FORMS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            group = line[3:]
        elif line:
            yield from (_filled(group, line, chance) for _ in range(each))


def _filled(group, form, chance):
    secrets = []

    def fill(slot):
        value = _value(slot[2], chance)
        if not slot[1]:
            secrets.append(value)
        return value

    text = re.sub("«(~?)(.*?)»", fill, form).replace("⏎", "\n").replace("¦", "")
    return Sample(group, form, text, secrets)


def _value(slot, chance):
    def run(alphabet, size):
        return "".join(chance.choices(ALPHABETS[alphabet], k=size))

    word, other = chance.sample(WORDS, 2)
    if slot == "word":
        return word + other
    if slot == "uuid":
        return "-".join(run("hex", size) for size in (8, 4, 4, 4, 12))
    if slot == "key":
        styles = (("hex", 32), ("hex", 64), ("alnum", 24), ("alnum", 40), ("url", 43), ("base", 40))
        return run(*chance.choice([*styles, ("lower", 32), ("upper", 20)]))
    if slot == "password":
        symbol, number = chance.choice("!@#$%^&*"), chance.randrange(1, 2030)
        return chance.choice(
            [
                f"{word}{number}",
                f"{word.title()}{number}{symbol.replace('&', '!')}",
                f"{word.title()}{symbol}{other}{number}",
                f"{word}-{other}-{number}",
                f"{word.translate(LEET).title()}_{number}",
                run("alnum", 16),
                run("alnum", 6) + symbol + run("alnum", 7),
            ]
        )
    alphabet, size = re.fullmatch(r"(\D+)(\d+)", slot).groups()
    return run(alphabet, int(size))
