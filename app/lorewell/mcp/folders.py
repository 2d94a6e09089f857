"""Works out which folder a local MCP client is working in."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
import anyio.from_thread

from lorewell.mcp.server import NeedsInput
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.identity import is_too_broad
from mcp import MCPError, types

_ROOTS_SECONDS = 2.0
# An editor can open another folder without starting the server again.
_FRESH_SECONDS = 5.0


class Folders:
    """For one connection. Call it from a worker thread of the server."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._roots: list[str] = []
        self._next_ask = 0.0

    def current(self, context: Any) -> str:
        """The folder that it was launched in, unless its roots all lie elsewhere."""
        cwd = self._caller.cwd
        offered = self._ask(context)
        launched_in = self._caller.environment.get("CLAUDE_PROJECT_DIR", "")
        if not offered and is_too_broad(Path(cwd)):
            workspaces = turn_metadata(context).get("workspaces")
            offered = list(workspaces) if isinstance(workspaces, dict) else []
            offered += [launched_in] if launched_in else []
            offered = offered or _returned_roots(context)
        folders = [os.path.realpath(f) for f in offered if os.path.isabs(f) and os.path.isdir(f)]
        if not folders or any(Path(cwd).is_relative_to(folder) for folder in folders):
            return cwd
        return folders[0]

    def _ask(self, context: Any) -> list[str]:
        session = context.session
        if _has_roots(context) and session.can_send_request and time.monotonic() >= self._next_ask:
            try:
                self._roots = anyio.from_thread.run(_roots_of, session)
                self._next_ask = time.monotonic() + _FRESH_SECONDS
            except (MCPError, TimeoutError, ValueError):  # It is not waited for again.
                self._next_ask = float("inf")
        return list(self._roots)


def turn_metadata(context: Any) -> Mapping[str, Any]:
    """What Codex sends with each call."""
    found = (context.meta or {}).get("x-codex-turn-metadata")
    return found if isinstance(found, dict) else {}


def _has_roots(context: Any) -> bool:
    capabilities = context.session.client_capabilities
    return capabilities is not None and capabilities.roots is not None


def _returned_roots(context: Any) -> list[str]:
    """Since 2026-07-28 a server cannot send requests: it has the client repeat the call."""
    if not _has_roots(context) or context.session.can_send_request:
        return []
    answers = (context.params or {}).get("inputResponses")
    if answers is None:
        raise NeedsInput({"roots": types.ListRootsRequest()})
    try:
        return _paths(types.ListRootsResult.model_validate(answers.get("roots")))
    except ValueError:
        return []


def _paths(result: types.ListRootsResult) -> list[str]:
    return [unquote(urlsplit(str(root.uri)).path) for root in result.roots]


async def _roots_of(session: Any) -> list[str]:
    with anyio.fail_after(_ROOTS_SECONDS):
        return _paths(await session.send_request(types.ListRootsRequest(), types.ListRootsResult))
