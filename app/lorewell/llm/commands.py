"""The `command` provider: the user's own Claude Code or Codex, so a subscription needs no key."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping

from lorewell.llm.destinations import Destination, command_of
from lorewell.llm.errors import BadAnswer, NotReady, Unavailable
from lorewell.llm.messages import Reply, Request, counted, late

# What each adds to a request by itself, at most.
OVERHEAD_TOKENS = {"claude": 2000, "codex": 14_000}
_CLAUDE = (
    *("--print", "--output-format", "json", "--tools", "", "--safe-mode", "--strict-mcp-config"),
    *("--disable-slash-commands", "--no-session-persistence"),
)
_CODEX_FEATURES = (
    *("shell_tool", "unified_exec", "view_image", "multi_agent", "multi_agent_v2", "apps"),
    *("plugins", "hooks", "memories", "image_generation", "code_mode", "goals"),
)
_CODEX_SETTINGS = (
    *(f"features.{name}=false" for name in _CODEX_FEATURES),
    *('web_search="disabled"', 'approval_policy="never"', "agents.enabled=false"),
    'model_reasoning_effort="low"',
)
_CODEX = (
    *("exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config"),
    *("--sandbox", "read-only", *(word for each in _CODEX_SETTINGS for word in ("-c", each))),
)
# They would tie the child to the agent session that asked.
_PARENT_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR")
_SIGNED_OUT = re.compile(r"\b(log(ged)? ?in|sign(ed)? in|401|unauthorized|api key|oauth)\b", re.I)
_CLAUDE_CUT_OFF = "output token maximum"


def program(place: Destination, environment: Mapping[str, str]) -> str:
    name = command_of(place.origin)[1][0]
    if "/" in name and not os.path.isabs(name):
        raise NotReady(f"{name} depends on the current folder. Set up its full path.")
    # Nor is a relative folder in PATH searched: a repository could supply the program.
    folders = filter(os.path.isabs, environment.get("PATH", os.defpath).split(os.pathsep))
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise NotReady(f"{name} was not found. Install it, or set up its full path with --command.")


def send(place: Destination, environment: Mapping[str, str], request: Request) -> Reply:
    host, words = command_of(place.origin)
    words[0] = program(place, environment)
    model = [f"--model={place.model}"] if place.model else []
    own = {name: value for name, value in environment.items() if name not in _PARENT_VARIABLES}
    own["LOREWELL_CHILD"] = "1"
    if host == "claude":
        own["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(request.max_tokens)
        own["CLAUDE_CODE_EFFORT_LEVEL"] = "low"
        words += [*_CLAUDE, *model, "--system-prompt", request.system]
        text = request.text
        read = _claude_reply
    else:
        words += [*_CODEX, *model, "-"]
        text = f"{request.system}\n\n{request.text}"
        read = _codex_reply
    ran = _run(words, own, text, request.seconds)
    try:
        return read(ran.stdout)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        if ran.returncode:
            said = ran.stderr or ran.stdout or f"nothing, and ended with status {ran.returncode}"
            raise _failure(host, said) from None
        raise BadAnswer(f"was not in the form that {host} prints") from None


def _run(
    words: list[str], environment: dict[str, str], text: str, seconds: float
) -> subprocess.CompletedProcess[str]:
    """Run the agent's program in an empty folder, where it finds no project.

    The text goes on standard input, so it is in no process listing.
    """
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory(prefix="lorewell-llm-") as folder,
        subprocess.Popen(
            words,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=folder,
            env=environment,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as child,
    ):
        try:
            output, errors = child.communicate(text, seconds)
        except subprocess.TimeoutExpired:
            raise late(seconds) from None
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(words, child.returncode, output, errors)


def _failure(host: str, said: str) -> Unavailable:
    advice = "Check that it is signed in" if _SIGNED_OUT.search(said) else "Try again later"
    return Unavailable(f"{host} failed. {advice}. It said: {said[:4000]}")


def _claude_reply(output: str) -> Reply:
    result = json.loads(output)
    result = result[-1] if isinstance(result, list) else result  # With `verbose` set.
    text = "".join([result["result"]])
    is_cut_off = result.get("stop_reason") == "max_tokens"
    if result.get("is_error"):
        is_cut_off = _CLAUDE_CUT_OFF in text
        if not is_cut_off:
            raise _failure("claude", text)
    tokens = counted(*(n for name, n in result["usage"].items() if name.endswith("_tokens")))
    return Reply(text, tokens, "limit" if is_cut_off else "done")


def _codex_reply(output: str) -> Reply:
    events = [json.loads(line) for line in output.split("\n") if line.startswith("{")]
    if failed := [event for event in events if event["type"] == "turn.failed"]:
        raise _failure("codex", failed[-1]["error"]["message"])
    items = [event["item"] for event in events if event["type"] == "item.completed"]
    said = [item["text"] for item in items if item["type"] == "agent_message"]
    uses = [event["usage"] for event in events if event["type"] == "turn.completed"]
    tokens = counted(*(use.get(name) for use in uses for name in ("input_tokens", "output_tokens")))
    return Reply("".join([said[-1]]), tokens)
