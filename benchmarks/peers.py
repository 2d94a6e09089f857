"""The other tools, given the same notes. Each is used only if it is on the PATH."""

import json
import shutil

from corpus import notes
from timing import Home, Mcp


class Qmd:
    def __init__(self, folder, wiki):
        self.home, self.wiki = Home(folder), wiki
        self.present = bool(shutil.which("qmd"))

    def index(self, _):
        for kept in (".cache", ".config"):
            shutil.rmtree(self.home.folder / kept, ignore_errors=True)
        self.home.run("qmd", "collection", "add", self.wiki, "--name", "wiki")

    def rescan(self, _):
        self.home.run("qmd", "update")

    def search(self, query):
        return json.loads(self.home.run("qmd", "search", query, "-n", "10", "--json"))

    def connect(self):
        return Mcp(self.home, "qmd", "mcp")

    def ask(self, server, query):
        return server.call(
            "query", searches=[{"type": "lex", "query": query}], rerank=False, limit=10
        )


class AgentMemoryGit:
    def __init__(self, folder, pages):
        self.home = Home(folder)
        self.present = bool(shutil.which("mem"))
        if self.present and not (folder / "store").exists():
            self._fill(folder / "store", pages)

    def start_hook(self, number):
        event = {
            "hook_event_name": "SessionStart",
            "session_id": f"s{number}",
            "cwd": str(self.home.cwd),
        }
        command = ("mem", "hook", "session-start", "--tool", "claude-code")
        assert self.home.run(*command, stdin=json.dumps(event))

    def _fill(self, store, pages):
        identity = "[user]\nname = Bench\nemail = bench@example.com\n"
        (self.home.folder / ".gitconfig").write_text(identity)
        self.home.run("mem", "init", store)
        (month := store / "memories/2026/01").mkdir(parents=True)
        for name, title, _, body in notes(pages):
            header = (
                f"id: 20260101-{name}-aaaa\nname: {name}\ntype: project\nscope: here\n"
                f"description: {title}\ncreated: 2026-01-01T09:00:00Z\n"
                f"source:\n  cwd: {self.home.cwd}"
            )
            (month / f"20260101-{name}-aaaa.md").write_text(f"---\n{header}\n---\n{body}\n")
        self.home.run("git", "-C", store, "add", "-A")
        self.home.run("git", "-C", store, "commit", "-qm", "Add the notes")
