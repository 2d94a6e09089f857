"""Lists everything that programs can rely on. Run it to add what is new to `surface.txt`."""

import tempfile
from pathlib import Path

import typer.main

from lorewell.cli.application import build_app
from lorewell.mcp.compat import tool_set
from lorewell.mcp.tools import TOOLS
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.settings.config import Config
from lorewell.web import app as web
from lorewell.web.hosting import Hosted
from lorewell.web.settings import Settings

RELEASED = Path(__file__).with_name("surface.txt")


def commands(command, name="lorewell"):
    yield f"command {name}"
    flags = (flag for p in command.params for flag in (*p.opts, *p.secondary_opts))
    yield from (f"flag {name} {flag}" for flag in flags if flag.startswith("-"))
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{name} {word}")


def tools():
    sets = {"default": TOOLS} | {name: tool_set(name) for name in ("ai-memory", "ai-memory-mcp")}
    for name, members in sets.items():
        for tool in members:
            yield f"tool {name} {tool.name}"
            for argument, schema in tool.listing.input_schema["properties"].items():
                yield f"argument {name} {tool.name} {argument}"
                choices = filter(None, schema.get("enum", ()))
                yield from (f"choice {name} {tool.name} {argument} {value}" for value in choices)


def routes():
    with tempfile.TemporaryDirectory() as folder:
        hosted = Hosted(Wiki(Path(folder), Path(folder, ".home")), Caller(), Settings())
        for route in web.build_app(hosted).routes:
            path = route.path.replace("{id:path}", "{id}")
            yield from (f"route {method} {path}" for method in route.methods or ["ANY"])


def settings(section, prefix=""):
    for key, value in vars(section).items():
        if hasattr(value, "__dataclass_fields__"):
            yield from settings(value, f"{prefix}{key}.")
        else:
            yield f"setting {prefix}{key}"


def present():
    return {
        *commands(typer.main.get_command(build_app())),
        *tools(),
        *routes(),
        *settings(Config()),
    }


def released():
    return set(RELEASED.read_text().splitlines())


def add_lines(file, lines):
    """No line is ever dropped, so what has gone keeps failing the test."""
    kept = {*file.read_text().splitlines(), *lines}
    file.write_text("".join(f"{line}\n" for line in sorted(kept)))


if __name__ == "__main__":
    add_lines(RELEASED, present())
