"""`lorewell why`."""

import textwrap
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory
from lorewell.cli.options import Json
from lorewell.cli.output import report, tell
from lorewell.memory.recall import why as asking
from lorewell.memory.text.times import local_day, stamp_of

app = typer.Typer()
_WRAPPER = textwrap.TextWrapper(100, "  ", "    ", break_long_words=False, break_on_hyphens=False)


@app.command()
def why(
    target: Annotated[str, typer.Argument(help="A file, FILE:LINE or an identifier.")],
    as_json: Json = False,
) -> None:
    """Say why code is as it is, from pages, sessions and commits."""
    reasons = asking.why(open_memory(), target)
    data = [vars(reason) | {"time": stamp_of(reason.time)} for reason in reasons]
    report(as_json, {"reasons": data}, "\n\n".join(map(_text, reasons)))
    if not reasons and not as_json:
        tell(f"No page, session or commit speaks of {target}.")


def _text(reason: asking.Reason) -> str:
    said = [reason.title] if reason.kind == "page" else []
    lines = [f"{local_day(reason.time)}  {reason.kind} {reason.ref}"]
    for line in dict.fromkeys([*said, *reason.text.splitlines()]):
        lines += _WRAPPER.wrap(line)
    return "\n".join(lines)
