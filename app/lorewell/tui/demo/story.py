"""Plays a month of work on three small projects, through the real operations and hooks."""

import json
import tomllib
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from lorewell.hooks.handling import Request, handle
from lorewell.memory.admin import wikis
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import Memory, begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.mail import messages
from lorewell.memory.pages import additions, page_moves, placement, relations, removal, updates
from lorewell.memory.settings import config_edits, hook_log
from lorewell_indexer.wiki import edits
from lorewell_indexer.wiki_history.commits import quote_path, sized
from lorewell_indexer.wiki_history.git import Git

_DAY = 86_400
_YOU = "you"
_NOT_FIELDS = ("title", "body", "in", "by", "days", "change", "reason")


def tell_story(folder: Path, now: float) -> tuple[Wiki, Caller]:
    """Build the demo under the folder. Returns the wiki and its owner, in a project."""
    story = _Story(folder, now)
    story.make_scopes()
    story.commit_code()
    story.write_pages()
    story.tidy()
    for session in story.script["session"]:
        story.run_session(session)
    story.leave_work()
    story.at(0)
    return story.wiki, Caller(cwd=str(folder / "code/shop"), name=_YOU, keyword_only=True)


def _kind_of(name: str) -> Literal["person", "agent"]:
    return "person" if name == _YOU else "agent"


class _Story:
    def __init__(self, folder: Path, now: float) -> None:
        self.script = tomllib.loads((files("lorewell.tui.demo") / "story.toml").read_text("utf-8"))
        self.folder = folder
        self.today = now
        self.time = now - 30 * _DAY
        home = folder / "home"
        root = folder / "work"
        other = folder / "personal"
        for empty in (root, other):
            empty.mkdir(parents=True)
            wikis.make_repository(empty)
        self.wiki = Wiki(root, home, lambda: self.time)
        config_edits.store(home, ["profiles"], {"work": str(root), "personal": str(other)})
        config_edits.store(home, ["briefing", "max_chars"], 2000)  # Leaves some pages for recall.
        wikis.activate(root, home)

    def at(self, days_ago: float) -> None:
        self.time = self.today - days_ago * _DAY

    def by(self, name: str = _YOU, **more: Any) -> Memory:
        """Memory as one author, with no folder, so that no page names this machine or its paths."""
        return begin_request(
            self.wiki, Caller(kind=_kind_of(name), name=name, keyword_only=True, **more)
        )

    def make_scopes(self) -> None:
        memory = self.by()
        with memory.change("Set up the projects") as draft:
            scopes = {"global": placement.ensure_global(memory, draft)}
            placement.ensure_persona(memory, draft, "reviewer")
            for name in ("shop", "courier", "infra"):
                remote = f"example.com/acme/{name}"
                checkout = self.folder / "code" / name
                scopes[name] = placement.ensure_project(memory, draft, name, remotes=[remote])
                checkout.mkdir(parents=True)
                wikis.make_repository(checkout)
                with (checkout / ".git/config").open("a") as config:
                    config.write(f'[remote "origin"]\n\turl = https://{remote}.git\n')
            for name, guidance in self.script["guidance"].items():
                file = scopes[name].file
                draft.write(file, edits.replace_body(draft.text(file), guidance))
            for path, text in self.script["unfiled"].items():
                draft.write(path, text)

    def commit_code(self) -> None:
        checkout = self.folder / "code/shop"
        git = Git(checkout / ".git", checkout)
        stream = []
        for number, commit in enumerate(self.script["commit"]):
            time = int(self.today - commit["days"] * _DAY)
            stream.append(f"commit {git.branch()}\ncommitter you <> {time} +0000\n".encode())
            stream.append(sized(commit["message"].encode()))
            for file in commit["files"]:
                stream += [b"M 100644 inline %s\n" % quote_path(file), sized(b"# %d\n" % number)]
        git.run("fast-import", "--quiet", stdin=b"".join(stream), writes=True)
        git.run("reset", "--quiet", "--hard", writes=True)

    def write_pages(self) -> None:
        for summary, batch in groupby(self.script["page"], lambda page: page["change"]):
            pages = list(batch)
            self.at(pages[-1]["days"])
            memory = self.by(pages[0]["by"])
            with memory.change(summary):
                for page in pages:
                    self.at(page["days"])
                    self._add(memory, page)

    def _add(self, memory: Memory, page: dict[str, Any]) -> None:
        fields = {key: value for key, value in page.items() if key not in _NOT_FIELDS}
        home = page["in"]
        author = page["by"]
        persona = "reviewer" if home == "persona" else ""
        additions.add(
            memory.acting(kind=_kind_of(author), name=author, persona=persona),
            page["title"],
            page["body"],
            fields=fields,
            scope=home if home in ("global", "persona") else "project",
            project="" if home in ("global", "persona") else home,
            reason=page.get("reason", ""),
        )

    def tidy(self) -> None:
        self.at(1.5)
        with (memory := self.by()).change("Retire two pages", reason="Neither is true any more"):
            relations.link(memory, "prices-are-integer-cents", "prices-are-floats", "supersedes")
            removal.archive(memory, ["deploys-go-through-the-bastion-host"])
        self.at(1.2)
        with memory.change("Rename the page on rounding", reason="A clearer name"):
            updates.edit(memory, "rounding", fields={"title": "Coupons are split by remainder"})
            page_moves.move(memory, ["rounding"], "projects/shop/gotchas/coupon-rounding.md")
        self.at(0.9)
        addition = "Postgres 17 changes nothing here: it was checked on staging."
        updates.edit(
            self.by("codex"),
            "add-indexes-concurrently",
            append=addition,
            reason="Checked after the upgrade",
        )

    def run_session(self, session: dict[str, Any]) -> None:
        self.at(session["days"])
        cwd = self.folder / "code" / session["in"]
        common = {"session_id": session["id"], "cwd": str(cwd), "model": ""}
        for number, event in enumerate([{"hook_event_name": "SessionStart"}, *session["events"]]):
            self.time += 20
            payload = json.dumps(common | event).replace("$CWD", json.dumps(str(cwd))[1:-1])
            request = Request(session["host"], "", f"{session['id']}/{number}", payload.encode())
            answer = handle(
                begin_request(self.wiki, Caller(cwd=str(cwd), keyword_only=True)), request
            )
            if answer.afterwards and event["hook_event_name"] != "Stop":
                answer.afterwards()
            hook_log.record_run(
                self.wiki.home, session["host"], event["hook_event_name"], self.time
            )

    def leave_work(self) -> None:
        """Add a last edit, a message, and changes that wait for approval."""
        self.at(0.3)
        rejected = "- A money library: we sell in one currency."
        updates.edit(self.by(), "prices-are-integer-cents", append=rejected)
        self.at(0.1)
        message = self.script["message"]
        messages.send(
            self.by("claude-code", project="shop"), "courier", message["body"], message["subject"]
        )
        config_edits.store(self.wiki.home, ["approval"], "review")
        self.at(0.05)
        self._add(self.by(), self.script["proposed"])
        page, body, reason = (self.script["revised"][key] for key in ("page", "body", "reason"))
        updates.edit(self.by("codex"), page, body=body, overwrite=True, reason=reason)
