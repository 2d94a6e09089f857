"""Obsidian's `.base` files: YAML whose formulas name pages and folders."""

import re
from collections.abc import Iterator

import yaml

from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.links import Link
from lorewell_indexer.wiki.markdown.finding import targets_in_value

# A formula's string, whose quotes may themselves be escaped for YAML.
_STRING = r"""(?P<quote>\\?"|''?)(?P<name>[^"\\\n\[\]#|]{1,1000}?)(?P=quote)(?!')"""
_NAMING = re.compile(
    r"\b(?:(?P<link>link|file|hasLink|linksTo)\(|(?P<path>file\.path\s*+[=!]=)"
    r"|inFolder\(|file\.folder\s*+[=!]=|file\.(?:path|folder)\.(?:startsWith|contains)\()"
    rf"\s*+(?:file\.file,\s*+)?{_STRING}"
)


def base_links(text: str) -> Iterator[Link]:
    """A `.base` file's wikilinks, and the files and folders that its formulas name, in order."""
    offset = int(text.startswith("\ufeff"))
    try:
        tokens = list(yaml.scan(text[offset:], Loader=yaml.CBaseLoader))
    except yaml.YAMLError:
        raise Invalid("it is not YAML") from None
    for token in tokens:
        if isinstance(token, yaml.ScalarToken) and token.start_mark and token.end_mark:
            start = offset + token.start_mark.index
            end = offset + token.end_mark.index
            links = _in_scalar(text[start:end], start, "'" if token.style == "'" else "")
            yield from sorted(links, key=lambda link: link.start)


def _in_scalar(written: str, offset: int, quote: str) -> Iterator[Link]:
    def link(span: tuple[int, int], is_path: bool = False, key: str = "") -> Link:
        name = written[slice(*span)].replace("''", "'") if quote else written[slice(*span)]
        start = offset + span[0]
        end = offset + span[1]
        return Link(name, start, end, True, key=key, quote=quote, is_path=is_path)

    for target in targets_in_value(written):
        if target.wiki and target.span:
            yield link(target.span)
    for found in _NAMING.finditer(written):
        is_folder = not (found["link"] or found["path"])
        yield link(found.span("name"), not found["link"], "folder" if is_folder else "")
