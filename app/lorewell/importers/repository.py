"""Gathers what a repository says about itself, most telling first and within a budget."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lorewell.hosts.edits import without_block
from lorewell.importers import commits, module_docs
from lorewell.importers.notes import Note, parse_note
from lorewell.importers.records import Skip
from lorewell.importers.sources import plain_text
from lorewell.memory.core.memory import Memory
from lorewell.memory.core.team_pages import other_tools
from lorewell.memory.core.team_pages.other_tools import APPLIES
from lorewell.memory.repo_history.commit_index import screen_for
from lorewell.memory.sessions.capture_policy import Policy
from lorewell.memory.validity import copies
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.fields import Fields
from lorewell_indexer.wiki.links import body_links
from lorewell_indexer.wiki.markdown.finding import headings
from lorewell_indexer.wiki.page import parse_page, read_bytes
from lorewell_indexer.wiki_history.git import Git

BUDGET_CHARS = 60_000
_README_CHARS = 4000
_RULES_CHARS = 6000
_DOCUMENT_CHARS = 1200
_MAX_RECORDS = 100
_README = re.compile(r"readme(\.(md|rst|txt))?", re.I)
_RULES = re.compile(
    r"(.*/)?((?-i:AGENTS|CLAUDE|GEMINI)|contributing|copilot-instructions)\.md"
    r"|\.(cursor|windsurf|cline)rules|(.*/)?\.(cursor|claude)/rules/.+\.mdc?"
    r"|(.*/)?\.github/instructions/.+\.instructions\.md",
    re.I,
)
_DECISION = re.compile(
    r"(?!tests?/)([^/]+/){0,2}(adrs?|decisions|decision-records|rfcs)/[^/]+\.(md|rst)", re.I
)
_DOCUMENT = re.compile(r"(docs?|documentation)/.+\.(md|mdx|rst)|(architecture|design)\.md", re.I)


@dataclass(frozen=True)
class Part:
    key: str  # a file's path, or a commit
    title: str
    text: str  # redacted
    fields: dict[str, Any]


@dataclass
class Gathered:
    repository: str
    parts: list[Part] = field(default_factory=list)
    left_out: list[Skip] = field(default_factory=list)


def gather(memory: Memory, budget: int = BUDGET_CHARS, only: Collection[str] = ()) -> Gathered:
    """What a repository says of itself, or `only` in these files, up to `budget` characters."""
    identity = memory.identity
    policy = Policy(memory)
    if (
        not (identity and identity.checkout and identity.git_folder)
        or memory.folder_in_wiki is not None
    ):
        raise Invalid("This folder is not in a git repository. Run it in the project's own.")
    if problem := policy.problem():
        raise Invalid(f"The paths to ignore cannot be read. Correct {problem}.")
    root = identity.checkout
    git = Git(identity.git_folder, identity.checkout)
    gathered = Gathered(identity.remote or identity.name)

    def is_allowed(path: str) -> bool:
        return not policy.check(str(root / path)).pattern

    def notes(pattern: re.Pattern[str]) -> Iterator[Note]:
        for path in [path for path in paths if pattern.fullmatch(path)]:
            paths.remove(path)
            try:
                if not is_allowed(path):
                    raise Invalid("ignore_paths covers it")
                if (note := _note(memory, root, path)).body:
                    yield note
            except (Invalid, OSError, ValueError) as error:
                gathered.left_out.append(Skip(path, str(error)))

    def excerpts(pattern: re.Pattern[str], kind: str, most: int) -> Iterator[Part]:
        return (_excerpt(note, kind, most, root) for note in notes(pattern))

    listed = git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    found = {p for p in listed.decode(errors="replace").split("\0") if not only or p in only}
    wanted = (
        p for p in found if any(k.fullmatch(p) for k in (_README, _RULES, _DECISION, _DOCUMENT))
    )
    paths = sorted(wanted, key=lambda path: (path.count("/"), path))
    if team := memory.team:
        read = {memory.wiki.file(page) for page in memory.wiki.checkouts.scan(team.mount)}
        gathered.left_out += (Skip(p, "team memory reads it") for p in paths if root / p in read)
        paths = [path for path in paths if root / path not in read]
    log = [] if only else commits.recent(git, screen_for(memory))
    parts = [
        *excerpts(_README, "reference", _README_CHARS),
        *excerpts(_RULES, "rule", _RULES_CHARS),
        *_decision_index([note for note in notes(_DECISION) if _is_in_force(root, note)]),
        *(Part(*page) for page in commits.pages(log, identity.name)),
        *excerpts(_DOCUMENT, "reference", _DOCUMENT_CHARS),
        *(
            []
            if only
            else _module_index(memory, root, filter(is_allowed, module_docs.among(found)))
        ),
    ]
    for part in parts:
        if any(part.text == other.text for other in gathered.parts):
            gathered.left_out.append(Skip(part.key, "it repeats another file"))
        elif len(part.text) > budget:
            gathered.left_out.append(Skip(part.key, "it does not fit the budget"))
        else:
            gathered.parts.append(part)
            budget -= len(part.text)
    return gathered


def _note(memory: Memory, root: Path, path: str) -> Note:
    if (root / path).is_symlink():
        raise Invalid("it is a symbolic link")
    text = plain_text(read_bytes(root / path))
    note = parse_note(path, without_block(text))
    note.body = memory.redact(note.body).strip()
    return note


def _excerpt(note: Note, kind: str, most: int, root: Path) -> Part:
    """The opening paragraphs, and the headings of the rest."""
    text = note.body
    cut = len(note.body)
    if cut > most:
        cut = max(text.rfind("\n\n", 0, most), 0) or most
        later = [heading.title for heading in headings(text) if heading.start >= cut]
        text = text[:cut]
        if text.count("```") % 2:
            text += "\n```"
        text += f"\n\nMore in `{note.path}`" + (f": {'; '.join(later[:20])}." if later else ".")
    title = note.title if note.title in note.path else f"{note.title} ({note.path})"
    title = note.path if title in note.path else title
    fields = {"type": kind, "basis": "observed", "refs": [note.path]}
    fields[copies.COPIED] = copies.revision_at(root / note.path)
    if kind == "rule":  # They are long, and what was learned here should come first.
        fields["priority"] = "3"
        meant = _as_its_tool_means(root, note)
        fields |= {key: meant[key] for key in ("files", APPLIES) if key in meant}
    return Part(note.path, title, _unlinked(text), fields)


def _as_its_tool_means(root: Path, note: Note) -> Fields:
    page = other_tools.with_quotes(parse_page(note.path, read_bytes(root / note.path)))
    return other_tools.translated(page, note.path)


def _unlinked(text: str) -> str:
    """Turn links to the repository's files into plain text: they lead nowhere in the wiki."""
    for link in reversed(body_links(text)):
        before = text[: link.start]
        after = text[link.start :]
        if before.endswith("]("):
            text = f"{before[:-1]} ({after}"
        elif before.endswith("[["):
            text = f"{before[:-2]}\\[[{after}"
    return text


def _module_index(memory: Memory, root: Path, paths: Iterable[str]) -> Iterator[Part]:
    if lines := module_docs.summaries(root, paths):
        fields = {"type": "reference", "basis": "observed"}
        yield Part("modules", "What each module is for", memory.redact("\n".join(lines)), fields)


def _is_in_force(root: Path, record: Note) -> bool:
    fields = _as_its_tool_means(root, record)
    return fields.text(APPLIES) != other_tools.NEVER and fields.word("status") != "superseded"


def _decision_index(records: list[Note]) -> Iterator[Part]:
    if records:
        lines = [f"- {note.title}: `{note.path}`" for note in records[::-1][:_MAX_RECORDS]]
        text = "The repository keeps its own decision records. Read and add to them there.\n\n"
        folders = sorted({note.path.rpartition("/")[0] for note in records})
        fields = {"type": "reference", "basis": "observed", "refs": folders}
        yield Part("decision-records", "Decision records", text + "\n".join(lines), fields)
