"""Serving the wiki over HTTP, and the tokens that open it."""

import logging
import os
import sys
from typing import Annotated

import typer

from lorewell.cli.opening import open_memory
from lorewell.cli.options import Json, command_group
from lorewell.cli.output import report, table, tell
from lorewell.memory.admin import tokens
from lorewell.web import settings
from lorewell_indexer.errors import Invalid

app = typer.Typer()
token_app = command_group(app, "token", "The tokens that `serve` accepts.")


@app.command()
def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="0 takes any free one.")
    ] = settings.DEFAULT_PORT,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A host name that clients use.")
    ] = None,
    base_path: Annotated[str, typer.Option(help="The path that a proxy serves it under.")] = "",
    rate_limit: Annotated[
        int, typer.Option(min=1, help="Requests a minute, for each token.")
    ] = settings.REQUESTS_PER_MINUTE,
    as_json: Json = False,
) -> None:
    """Serve MCP, a JSON API and a read-only web wiki, until interrupted."""
    from lorewell.web import app as server
    from lorewell.web.hosting import Hosted

    names = tuple(map(settings.host_name, allow_host or ()))
    if not all(names) or not host:
        raise Invalid("That is not a host name. Give one such as memory.example.com.")
    chosen = settings.Settings(host, settings.clean_base_path(base_path), names, rate_limit)
    listener = server.listen(host, port)
    memory = open_memory()
    logging.getLogger("mcp").setLevel(logging.ERROR)
    hosted = Hosted(memory.wiki, memory.caller, chosen)
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    url = f"http://{shown}:{listener.getsockname()[1]}{chosen.base_path}"
    link = f"{url}/web/sign-in?code={hosted.sign_ins.new_code()}"
    rows = [
        ("  Web", f"{link}  (signs you in, once)"),
        ("  MCP", f"{url}/mcp"),
        ("  API", f"{url}/api/openapi.json"),
    ]
    lines = [f"Serving {memory.wiki.root}", *("  ".join(row) for row in rows)]
    report(as_json, {"url": url, "sign_in": link}, lines)
    sys.stdout.flush()
    if not tokens.list_tokens(memory.wiki):
        tell("MCP and the API need a token. Make one with `lorewell token create NAME`.")
    if not chosen.is_loopback:
        tell("Tokens cross the network unencrypted unless a TLS proxy stands in front.")
    server.serve(hosted, listener)
    os._exit(0)  # Its threads may be in the middle of a model call.


@token_app.command()
def create(
    name: Annotated[str, typer.Argument(help="Who it is for. Their changes carry this name.")],
    read_only: Annotated[bool, typer.Option("--read-only", help="It changes nothing.")] = False,
    project: Annotated[
        list[str] | None, typer.Option(help="It sees only this project. Repeat for more.")
    ] = None,
    admin: Annotated[
        bool, typer.Option("--admin", help="It also decides proposals, and takes any handoff.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Make a token and print it. It is never shown again."""
    if admin and read_only:
        raise Invalid("A token is either read-only or admin. Choose one.")
    memory = open_memory()
    access: tokens.Access = "admin" if admin else "read" if read_only else "write"
    token, secret = tokens.create(memory, name, access, project or ())
    report(as_json, {"token": secret, **vars(token)}, secret)
    if missing := [name for name in token.projects or () if not memory.scopes.project(name)]:
        tell(f"There is no project {', '.join(missing)} yet. The first write to it makes it.")


@token_app.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List the tokens, without their secrets."""
    found = tokens.list_tokens(open_memory(refresh=False).wiki)
    rows = [(t.name, t.access, ", ".join(t.projects or ["all projects"]), t.created) for t in found]
    report(as_json, {"tokens": found}, table(rows) or "No tokens yet.")


@token_app.command()
def revoke(name: str, as_json: Json = False) -> None:
    """End a token and its browser sessions, at once."""
    token = tokens.revoke(open_memory(refresh=False).wiki, name)
    report(as_json, {"revoked": token.name}, f"Revoked {token.name}.")
