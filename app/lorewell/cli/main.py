"""The `lorewell` program, and the one place that turns failures into exits."""

import io
import os
import sys

from lorewell import tuning
from lorewell.cli import shortcuts
from lorewell_indexer.errors import LorewellError


def main() -> None:
    _speak_utf8()
    tuning.for_a_command()
    try:
        _run(sys.argv[1:])
    except LorewellError as error:
        _fail(str(error))
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(1)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror or error}{where}. Fix that and try again.")
    except Exception as error:
        _fail(f"Lorewell hit a fault: {error!r}. Please report it, with {_logged()}.")


def _speak_utf8() -> None:
    """Pages and their names are UTF-8, which an ASCII locale can neither open nor print."""
    if sys.getfilesystemencoding() == "ascii":
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONUTF8": "1"})
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _run(arguments: list[str]) -> None:
    """The commonest forms skip the argument parser, which is slow to load."""
    if not arguments and "_LOREWELL_COMPLETE" not in os.environ:
        from lorewell.cli.no_command import open_app

        open_app()
    elif arguments and (options := shortcuts.plain_options(arguments[0], arguments[1:])):
        shortcuts.run(arguments[0], options)
    elif arguments in (["index"], ["index", "--json"]):
        from lorewell.cli.reindexing import run_index

        run_index(as_json="--json" in arguments)
    else:
        from lorewell.cli.application import build_app

        build_app(arguments)(prog_name="lorewell")


def _logged() -> str:
    """Log the exception in hand, and say where."""
    import logging
    from pathlib import Path

    from lorewell.client import locations
    from lorewell.memory.settings.logs import log_file, log_to_file

    log_to_file(home := Path(locations.home()))
    logging.getLogger(__name__).exception("A command failed")
    return str(log_file(home))


def _fail(message: str) -> None:
    from lorewell.cli.output import tell

    tell(message)
    sys.exit(1)
