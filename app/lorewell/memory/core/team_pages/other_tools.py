"""Reads other tools' rule files, and decision records, as those tools mean them."""

import json
import re
from dataclasses import replace

from lorewell_indexer.wiki.fields import Fields, given_items
from lorewell_indexer.wiki.page import Page, parse_page
from lorewell_indexer.wiki.paths import parent, stem

APPLIES = "applies"  # the header key that says when a page is given unasked
ALWAYS = "always"
ON_FILES = "on files"
IF_RELEVANT = "if relevant"
NEVER = "on request"

_GLOB_KEYS = ("globs", "paths", "applyto")
_EVERY_FILE = frozenset(("*", "**", "**/*"))
# Cursor writes `globs: *.ts` and free text after `description:`, neither of which is YAML.
_BARE_VALUE = re.compile(
    r"""^((?:globs|paths|applyTo|description):[ \t]++|[ \t]*+- (?=[*{]))([^"'|>\r\n][^\r\n]*+)""",
    re.MULTILINE | re.IGNORECASE,
)
# A tool's folder may lie in a package, and its globs then start there.
_RULES = re.compile(r"(?P<base>(?:.*/)?)\.(?P<tool>cursor|claude|github)/(?:rules|instructions)/")
_DECISIONS = re.compile(r"(?:^|/)(?:adrs?|decisions|decision-records|rfcs)(?:/|$)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:adr\W?|rfc\W?)?\d", re.IGNORECASE)
_TEMPLATE = re.compile(r"(?:^|[\W_])template$|^readme$|^index$", re.IGNORECASE)
_STATUS = re.compile(r"^[#*_|> -]{0,8}status[*_:| \n>-]{1,16}([^\n|]*)", re.MULTILINE | re.I)
_DATE = re.compile(r"^[#*_|> -]{0,8}date[*_:| \n-]{1,16}(\d{4}-\d\d-\d\d)", re.MULTILINE | re.I)
_TABLE = re.compile(r"^(\|.*\|)\n\|[-:| ]+\n(\|.*\|)$", re.MULTILINE)
_REPLACED = re.compile(r"super[sc]eded|replaced by")
_IN_FORCE = ("accepted", "approved", "adopted")
_STATES = re.compile(
    "|".join(_IN_FORCE)
    + "|rejected|declined|deprecated|obsolete|withdrawn|abandoned|proposed|draft|pending|postponed"
)
_OPENING_CHARS = 2000


def with_quotes(page: Page) -> Page:
    """Parse a broken header again with its bare values quoted, as Cursor's are not valid YAML."""

    def quoted(found: re.Match[str]) -> str:
        return found[1] + json.dumps(found[2].strip(), ensure_ascii=False)

    if not (page.problem and page.text):
        return page
    header, fence, body = page.text.partition("\n---")
    again = parse_page(page.path, f"{_BARE_VALUE.sub(quoted, header)}{fence}{body}".encode())
    same_file = replace(again, revision=page.revision, modified=page.modified, text=page.text)
    return page if again.problem else same_file


def translated(page: Page, path: str) -> Fields:
    """The page's header in Lorewell's keys. `path` is the file's, from the top of the checkout."""
    fields = Fields(page.fields)
    fields.pop(APPLIES, None)
    has_globs = any(key in fields for key in _GLOB_KEYS)
    if has_globs or _RULES.match(path) or path.lower().endswith((".mdc", ".instructions.md")):
        _as_rule(fields, path)
    elif parent(path).endswith("/rules"):
        fields.setdefault("type", "rule")
    elif _DECISIONS.search(parent(path)) and "id" not in fields:
        _as_record(fields, stem(path), page.body[:_OPENING_CHARS])
    elif _REPLACED.search(_status(fields, page.body[:_OPENING_CHARS])):
        fields["status"] = "superseded"
    return fields


def _as_rule(fields: Fields, path: str) -> None:
    found = _RULES.match(path)
    base, tool = (found["base"], found["tool"]) if found else ("", "")
    written = [fields.pop(key) for key in _GLOB_KEYS if key in fields]
    globs = [
        g for value in written for g in (given_items(value) if isinstance(value, str) else value)
    ]
    is_cursors = tool == "cursor" or path.lower().endswith(".mdc")
    is_always = fields.flag("alwaysapply") or not _EVERY_FILE.isdisjoint(globs)
    if is_always or (not globs and tool == "claude"):
        globs = ["**"] if base else []
        applies = ON_FILES if base else ALWAYS
    else:
        applies = ON_FILES if globs else IF_RELEVANT if fields.text("description") else NEVER
    fields.setdefault("type", "rule")
    fields[APPLIES] = applies
    if globs:
        rooted = (_rooted(glob, base, is_cursors or tool != "github") for glob in globs)
        fields["files"] = [*fields.each("files"), *rooted]


def _rooted(glob: str, base: str, matches_any_depth: bool) -> str:
    """Make a tool's glob relative to the checkout's top.

    To Copilot `*.py` is only the top folder's files. To the others, as to git, it is any."""
    is_bare = "/" not in glob.rstrip("/") and glob != "**"
    if is_bare and matches_any_depth:
        return f"{base}**/{glob}" if base else glob
    glob = glob.removeprefix("./").removeprefix("/")
    return f"{base}{glob}" if base or "/" in glob else f"./{glob}"


def _as_record(fields: Fields, name: str, opening: str) -> None:
    status = _status(fields, opening)
    if _TEMPLATE.search(name):
        fields[APPLIES] = NEVER
        return
    if _NUMBERED.match(name) or status:
        fields.setdefault("type", "decision")
    if "date" not in fields and (date := _column("date", opening) or _line(_DATE, opening)):
        fields["date"] = date
    if _REPLACED.search(status):
        fields["status"] = "superseded"
    elif (last := _STATES.findall(status)[-1:]) and last[0] not in _IN_FORCE:
        fields["status"] = last[0]
        fields[APPLIES] = NEVER


def _status(fields: Fields, opening: str) -> str:
    """A record's status, from its header, a table, a line or a heading. Struck-out text is past."""
    opening = re.sub(r"~~.*?~~ ?", "", opening)
    return (fields.text("status") or _column("status", opening) or _line(_STATUS, opening)).lower()


def _line(pattern: re.Pattern[str], opening: str) -> str:
    found = pattern.search(opening)
    return found[1] if found else ""


def _column(name: str, opening: str) -> str:
    """The value under a name, in a table with names in its first row and values in its second."""
    for names, values in _TABLE.findall(opening):
        cells = [cell.strip(" *_").lower() for cell in names.split("|")]
        is_across = len(cells) > 4 or {"status", "date"} >= set(filter(None, cells))
        if name in cells and is_across and len(cells) == len(row := values.split("|")):
            return str(row[cells.index(name)].strip(" *_"))
    return ""
