"""Results go to standard output, all else to standard error, and no page can drive the terminal."""

import contextlib
import dataclasses
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from lorewell.memory.text.redaction import printable
from lorewell_indexer.errors import Refused

_PROGRESS_DELAY = 0.5
_PLAIN_PROGRESS_EVERY = 5.0
_COUNTED = 1_000_000  # More are bytes, which read better as a share.
_bars: list[Any] = []


def report(as_json: bool, data: object, text: str | Iterable[str] = "") -> None:
    """Print `data` as JSON, dataclasses included, or else the text."""
    if as_json:
        print(json.dumps(data, default=_plain))
    elif shown := text if isinstance(text, str) else "\n".join(text):
        say(shown)


def say(text: str) -> None:
    print(printable(text))


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def table(rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines with the columns lined up, and any stamp in local time."""
    from lorewell.memory.text.times import local_time  # A plain search does without it.

    cells = [[local_time(" ".join(str(cell).split())) for cell in row] for row in rows]
    widths = [min(60, max(map(len, column))) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def confirm(question: str, yes: bool) -> None:
    """Go on only with `--yes` or an answer from the terminal."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Refused("Nothing was changed. Add --yes to go ahead.")
    import typer  # Slow to load, and the plain commands do without it.

    typer.confirm(printable(question), abort=True, err=True)


def pause_progress() -> None:
    """Clear the bars until the next update, so that a question can be read."""
    for bar in _bars:
        bar.stop()


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `update(done, total)`. Quick work shows nothing, and a log gets plain lines."""
    due = time.monotonic() + (_PROGRESS_DELAY if sys.stderr.isatty() else _PLAIN_PROGRESS_EVERY)
    bar: Any = None

    def update(done: int, total: int) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        if not sys.stderr.isatty():
            tell(
                f"{label}: {done:,} of {total:,}"
                if total < _COUNTED
                else f"{label}: {done / total:.0%}"
            )
            due = time.monotonic() + _PLAIN_PROGRESS_EVERY
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task(label)
            _bars.append(bar)
            stack.callback(_bars.remove, bar)
        bar.start()
        bar.update(bar.task_ids[0], completed=done, total=total)

    with contextlib.ExitStack() as stack:
        yield update


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        plain = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if dataclasses.is_dataclass(plain.get("outcome")):  # A receipt's ids are keys of its own.
            plain |= vars(plain.pop("outcome"))
        return plain
    return sorted(value) if isinstance(value, set | frozenset) else str(value)
