import json
import os
import subprocess

from lorewell.cli.doctor import examine
from lorewell.client import servers
from lorewell.memory.admin.wikis import create_wiki
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.pages import additions
from support import eventually, run
from support.serving import Served


def server_checks():
    return [
        (check.status, check.message) for check in examine() if check.name in ("server", "wiki")
    ]


def test_the_installed_hook_uses_the_server_and_doctor_checks_it(home, repo, tmp_path):
    wiki = create_wiki(tmp_path / "served", tmp_path / "its-home")
    additions.add(begin_request(wiki, Caller()), "Use pnpm", "Never npm.", scope="global")
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(repo), "session_id": "a"})
    with Served(wiki) as served:
        run("install", "claude", "--yes", "--server", served.url, "--token", served.token())
        (group,) = json.loads((home / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
        command, bare = (
            ["sh", "-c", group["hooks"][0]["command"]],
            {"HOME": str(home), "PATH": os.defpath},
        )
        options = {"input": event, "env": bare, "capture_output": True, "text": True}
        eventually(lambda: "Never npm." in subprocess.run(command, **options).stdout, 90)
        assert server_checks()[-1] == (
            "ok",
            f"{served.url} answers, and accepts this machine's token.",
        )
        servers.remember(served.url, "not-a-token")
        assert "refused this machine's token" in server_checks()[-1][1]
    assert not (home / "lorewell").exists()
