"""How a host starts Lorewell's programs: by absolute path, with our settings, and harmlessly."""

import os
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from urllib.parse import urlsplit

from lorewell.client import locations
from lorewell.hosts import tool_sets
from lorewell_indexer.errors import Invalid, NotFound

HOOK_PROGRAM = "lorewell-hook"
MCP_PROGRAM = "lorewell-mcp"
TOOL_SETS = ("ai-memory", "ai-memory-mcp")
_FOLDER_SETTINGS = ("LOREWELL_HOME", "LOREWELL_WIKI", "LOREWELL_MODEL_DIR")
# Cursor appends the event as a here-document, which without braces would go to `true`.
_RUN_BY_CURSOR = ("claude", "cursor")

# Codex waits only for a server marked `required`, and will not start if such a server fails.
# So once Lorewell is gone, the shell answers in its place, as a server with no tools.
_OR_STAND_IN = """\
"$0" --help >/dev/null 2>&1 && exec "$0" "$@"; \
while read -r m; do case $m in *'"id":'*) i=${m#*'"id":'}; i=${i%%,*}; i=${i%\\}}; case $m in \
*'"initialize"'*) r='"result":{"protocolVersion":"2025-06-18","capabilities":{},\
"serverInfo":{"name":"lorewell","version":"removed"}}';; \
*'"tools/list"'*) r='"result":{"tools":[]}';; \
*) r='"error":{"code":-32601,"message":"Lorewell is not installed"}';; esac; \
printf '{"jsonrpc":"2.0","id":%s,%s}\\n' "$i" "$r";; esac; done"""


@dataclass(frozen=True)
class Launch:
    hook: str
    mcp: str
    settings: dict[str, str]
    mcp_arguments: tuple[str, ...] = ()

    @classmethod
    def here(cls, server: str = "", tools: str = "") -> "Launch":
        """Describe how to launch this installation, with the settings now in force."""
        settings = {name: os.environ[name] for name in locations.SETTINGS if os.environ.get(name)}
        for name in settings.keys() & _FOLDER_SETTINGS:
            settings[name] = os.path.abspath(os.path.expanduser(settings[name]))
        if server:
            settings["LOREWELL_SERVER"] = server_url(server)
        if tools and tools not in TOOL_SETS:
            raise Invalid(f"There is no tool set {tools!r}. Choose {' or '.join(TOOL_SETS)}.")
        arguments = ("--tools", tools) if tools else ()
        settings |= {tool_sets.SETTING: tools} if tools else {}
        return cls(_program(HOOK_PROGRAM), _program(MCP_PROGRAM), settings, arguments)

    @property
    def tools(self) -> str:
        """The name of the alternative tool set that the server offers, if any."""
        return next((word for word in self.mcp_arguments if word in TOOL_SETS), "")

    def hook_command(self, host: str, event: str = "") -> str:
        """A hook's shell command. It never fails: exit 127 would block Gemini CLI's prompts."""
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.settings.items()]
        words = [*settings, shlex.quote(self.hook), host, event, "2>/dev/null || true"]
        command = " ".join(filter(None, words))
        return f"{{ {command}; }}" if host in _RUN_BY_CURSOR else command

    def server(self) -> dict[str, object]:
        entry: dict[str, object] = {"command": self.mcp, "args": list(self.mcp_arguments)}
        return entry | ({"env": self.settings} if self.settings else {})

    def unfailing_server(self) -> dict[str, object]:
        arguments = ["-c", _OR_STAND_IN, self.mcp, *self.mcp_arguments]
        return self.server() | {"command": "/bin/sh", "args": arguments}


def server_url(given: str) -> str:
    try:
        parts = urlsplit(given.strip())
        plain = parts.hostname and parts.port != 0 and not (parts.query or parts.fragment)
    except ValueError:
        plain = False
    if not plain or parts.scheme not in ("http", "https") or parts.username is not None:
        raise Invalid("--server needs a plain address such as https://memory.example.com.")
    return parts.geturl().rstrip("/")


def _program(name: str) -> str:
    """The path of a program: this installation's own, before any on the PATH."""
    folders = [sysconfig.get_path("scripts"), os.path.dirname(sys.argv[0]), *os.get_exec_path()]
    if found := shutil.which(name, path=os.pathsep.join(filter(None, folders))):
        return os.path.abspath(found)
    raise NotFound(f"The program {name} is missing. Install the lorewell package again.")
