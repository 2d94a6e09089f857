"""Applies the remedy for each of lint's findings, asking the user where it takes judgement."""

from typing import TYPE_CHECKING

from lorewell.memory.core.memory import Memory
from lorewell.memory.pages import feedback, merges
from lorewell.memory.text.data_files import table_beside
from lorewell.memory.upkeep import lint
from lorewell.memory.upkeep.lint import Finding
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.dialogs.picker import Choice, Picker
from lorewell.tui.editor.screen import edit_page
from lorewell.tui.library import relocating
from lorewell_indexer.errors import NotFound
from lorewell_indexer.wiki.page import Entry

if TYPE_CHECKING:
    from lorewell.tui.app import LorewellApp

_DOUBTED = ("flagged", "stale", "check-due")
_REMEDIES: dict[str, str] = table_beside(__file__)


def remedy(finding: Finding) -> str:
    if finding.fix:
        return finding.fix.description[:1].upper() + finding.fix.description[1:]
    return _REMEDIES.get(finding.rule, "Edit the page")


async def fix(app: "LorewellApp", finding: Finding) -> None:
    paths = [path for path in (finding.path, finding.other) if path]
    rule = finding.rule
    pages = await app.jobs.run(
        lambda memory: [e for p in paths for e in memory.lookup.entries([p])]
    )
    if rule == "overfull":
        app.show_page(finding.path)
    elif len(pages) < len(paths):
        raise NotFound("That page is no longer there.")
    elif finding.fix:
        await app.change(
            lambda m: (
                f"Fixed {finding.path}" if lint.fix(m, [finding]) else "It could not be fixed."
            )
        )
    elif rule == "near-duplicate":
        await relocating.merge(app, pages)
    elif rule.endswith("contradiction"):
        await _choose_winner(app, pages)
    elif rule in _DOUBTED:
        await _judge(app, pages[0])
    elif rule == "unreadable":
        await relocating.archive(app, pages)
    elif rule == "durable-rule":
        bodies = await app.jobs.run(lambda memory: memory.lookup.bodies(paths))
        app.copy_to_clipboard(bodies.get(finding.path, ""))
        app.tell("Copied the page's text.")
    else:
        await edit_page(app, finding.path)


async def _choose_winner(app: "LorewellApp", pages: list[Entry]) -> None:
    choices = [Choice(page.title, page, page.path) for page in pages]
    if winner := await app.push_screen_wait(Picker("Which page is right?", choices)):
        loser = next(page for page in pages if page is not winner)

        def resolve(memory: Memory) -> str:
            merges.resolve(memory, winner.path, loser.path)
            return f"“{winner.title}” now replaces “{loser.title}”"

        await app.change(resolve)


async def _judge(app: "LorewellApp", page: Entry) -> None:
    answers = {"confirm": "It holds", "edit": "Edit", "archive": "Archive"}
    answer = await app.push_screen_wait(Ask("Is this still true?", page.title, answers))
    if answer == "confirm":
        await app.change(lambda m: f"Confirmed “{feedback.confirm(m, page.path).title}”")
    elif answer == "edit":
        await edit_page(app, page.path)
    elif answer == "archive":
        await relocating.archive(app, [page])
