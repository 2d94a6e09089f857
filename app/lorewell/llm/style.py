"""The user's wishes for the wording of consolidated pages."""

from lorewell.llm.llm_client import LlmClient
from lorewell.memory.core.scopes import PROMPTS
from lorewell.memory.validity.tiers import fixed_end
from lorewell_indexer.errors import Invalid
from lorewell_indexer.wiki.page import parse_page, plain_lines, read_bytes

_MAX_CHARS = 2000
_NAME = "consolidation.md"


def style_for(llm_client: LlmClient, instructions: str = "") -> str:
    """Return the style instructions: those given, or else the project's unexpired page."""
    if instructions.strip():
        return _checked(plain_lines(instructions), "The instructions are")
    memory = llm_client.memory
    scope = memory.project or memory.scopes.shared
    if not scope or not llm_client.covers(scope.file):
        return ""
    files = (memory.wiki.root / scope.folder / PROMPTS).glob("*")
    file = min((file for file in files if file.name.lower() == _NAME), default=None)
    if not (file and file.is_file() and file.resolve().is_relative_to(memory.wiki.root)):
        return ""
    page = parse_page(f"{scope.folder}/{PROMPTS}/{file.name}", read_bytes(file))
    if page.problem:
        raise Invalid(f"{page.path} is unreadable: {page.problem}.")
    end = fixed_end(page)
    if end is None and page.fields.text("expires"):
        raise Invalid(f"{page.path} has an `expires` that is no date. Write it as 2030-01-31.")
    if end is not None and end < memory.now():
        return ""
    return _checked(page.body, f"{page.path} is")


def _checked(text: str, origin: str) -> str:
    if len(text.strip()) > _MAX_CHARS:
        raise Invalid(f"{origin} over {_MAX_CHARS:,} characters. Shorten the text.")
    return text.strip()
