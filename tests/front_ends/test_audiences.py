"""Each kind of private text holds a marker, and every way out is tried as each audience.

The routes are read from the product, so a new one is tried too. One whose arguments this file
cannot fill fails it.
"""

import contextlib
import itertools
import json
import re
from urllib.parse import quote

import pytest
import typer.main
from typer.testing import CliRunner

from lorewell.advice import advisor_for
from lorewell.cli.application import build_app
from lorewell.llm import consent
from lorewell.llm.consolidating import consolidate
from lorewell.mcp.tools import tools_named
from lorewell.memory.changes import history
from lorewell.memory.pages import updates
from lorewell.memory.search import retrieval
from lorewell.memory.search.reach import Reach
from lorewell.memory.team import sharing
from lorewell.web.api.routes import ENDPOINTS
from lorewell_indexer.errors import LorewellError
from support import git, tree, write
from support.agents import Agent
from support.llm import Server, allow, configure, lessons, set_up
from support.machines import Machine, bare, objects_in
from support.serving import Served
from support.teams import page, team_files

pytestmark = pytest.mark.slow

# Who may find each marker. The owner's hidden folder is in no index, so only an editor shows it.
POLICY = {
    "public": {"owner", "agent", "token", "admin", "remote", "team", "llm"},
    "section": {"owner"},
    "former": {"owner"},  # a private section that an earlier release committed
    "beside": {"owner", "agent", "llm"},  # the rest of a page that has a private section
    "diary": {"owner"},
    "excluded": {"owner", "remote", "team"},  # Obsidian's exclusion is about searching
    "conflict": {"owner", "remote", "team"},
    "unsynced": {"owner", "agent", "llm"},
    "hidden": set(),
    "prompt": {"owner", "agent", "admin", "llm"},
    "said": {"owner", "agent", "admin", "llm"},
    "teammate": {"owner", "agent", "admin"},  # a prompt of another token
    "whisper": set(),  # a private section of a prompt
}
PAGES = {
    "public": "projects/shop/gotchas/one.md",
    "section": "projects/shop/gotchas/two.md",
    "diary": "personal/three.md",
    "excluded": "Old/four.md",
    "conflict": "projects/shop/gotchas/one.sync-conflict-20260314-101500-ABCDEFG.md",
    "unsynced": "projects/shop/gotchas/five.md",
    "hidden": "vault/six.md",
}
FORMER = "projects/shop/gotchas/seven.md"
# These give out no page's text: they set things up, run for ever, or would end the test's wiki.
NOT_WAYS_OUT = re.compile(
    "bootstrap|capture|completions|config|demo|erase|import|init|install|llm|man|model|off|on"
    "|persona|profile|project|serve|service|sync|team|token|undo|uninstall|watch"
)
REF_NAMES = ("ref", "path", "id", "id_a", "id_b", "source_id", "target_id", "refs", "ids")
ARGUMENTS = {
    **dict.fromkeys(("q", "query", "context", "body", "content", "title", "summary"), "quokka"),
    **dict.fromkeys(("to", "to_project", "namespace"), "shop"),
    "verdict": "helpful",
    "signal": "helpful",
    "handoff_id": "none",
    "host": "claude",
    "payload": {"hook_event_name": "SessionStart", "session_id": "asker", "source": "startup"},
}


def marked(kind):
    return f"quokka zz{kind}zz"


def text_of(kind, more="", **fields):
    fields |= {"type": "gotcha", "files": "[cart.py]", "tags": f"[zz{kind}zz]"}
    return page(marked(kind), f"Mind the {marked(kind)} in cart.py. [[one]]\n{more}", **fields)


class Vault:
    def __init__(self, folder, repo):
        embeds = " ".join(f"![[{path}]] [[{path}]]" for path in PAGES.values())
        files = {PAGES[kind]: text_of(kind) for kind in PAGES} | {
            PAGES["public"]: text_of("public", embeds),
            PAGES["section"]: text_of("beside", f"<private>{marked('section')}</private>"),
            PAGES["unsynced"]: text_of("unsynced", sync="false"),
            "projects/shop/_project.md": "---\nremotes: [example.com/acme/shop]\n---\n",
            ".gitignore": "personal/\n",
            ".obsidian/app.json": json.dumps({"userIgnoreFilters": ["Old/"]}),
        }
        write(folder, {".lorewell/config.toml": 'ignore = ["vault/"]\n'})
        write(repo, {"cart.py": "def total(): ...\n"})
        self.machine = Machine(folder, bare(folder / "remote.git"), files)
        self.wiki, self.repo = self.machine.wiki, repo
        updates.edit(self.memory, PAGES["section"], append="Edited.")
        worker = Agent(self.memory)
        worker.start()
        worker.prompt(f"Why is the {marked('prompt')} slow? <private>{marked('whisper')}</private>")
        worker.edit(repo / "cart.py", "def total(): return 1\n")
        worker.stop("The cause is a missing index, so I added one.")
        worker.prompt(f"From now on, always use {marked('said')} in this repository.")
        worker.stop()
        worker.end()
        assert list(self.wiki.root.rglob("learned/*.md"))

    @property
    def memory(self):
        return self.machine.within(self.repo)

    def commit_as_an_earlier_release(self):
        """It recorded a private section like any text. The page has since been deleted."""
        write(self.wiki.root, {FORMER: f"Quokka. <private>{marked('former')}</private>\n"})
        for change in ("Add", "Remove"):
            self.wiki.git.run("read-tree", "HEAD")
            self.wiki.git.run("update-index", "--add", "--remove", FORMER)
            self.wiki.git.run("-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", change)
            (self.wiki.root / FORMER).unlink(missing_ok=True)

    def refs(self):
        """Every page and change, whoever may know of it."""
        pages = [path for path in tree(self.wiki.root) if re.search(r"[^_]\w*\.md$", path)]
        changes = [change.id for change in history.history(self.memory)]
        return [*(path for path in pages if "/_project" not in path), FORMER, *changes]


@pytest.fixture
def vault(home, repo):
    return Vault(home, repo)


def check(audience, answers, at_least):
    """`answers` are (route, what was asked, the answer). What was asked may be echoed."""
    found = {}
    for route, asked, answer in answers:
        for echo in (asked, quote(asked)) if "zz" in asked else ():
            answer = answer.replace(echo.removesuffix(".md"), "")
        for kind in re.findall(r"zz([a-z]+)zz", answer):
            found.setdefault(kind, f"{route} {asked}")
    assert {kind: way for kind, way in found.items() if audience not in POLICY[kind]} == {}
    assert found.keys() >= at_least


def filled(schema, refs):
    """Sets of arguments, with each page and each action in turn."""
    properties = schema["properties"]
    names = {*schema.get("required", ()), *(properties.keys() & {"query", *REF_NAMES})}
    actions = properties.get("action", {}).get("enum", [None])
    takes_ref = not names.isdisjoint(REF_NAMES)
    for action, ref in itertools.product(actions, ["", *refs] if takes_ref else [""]):
        given = ARGUMENTS | dict.fromkeys(REF_NAMES, ref) | {"action": action}
        given |= {"refs": [ref, PAGES["public"]], "ids": [ref, PAGES["public"]]}
        arguments = {name: given[name] for name in names if ref or name not in REF_NAMES}
        yield ref, arguments
        yield ref, {name: value for name, value in arguments.items() if name != "query"}


def tool_answers(agent, refs):
    tools = [tool for name in ("", "ai-memory", "ai-memory-mcp") for tool in tools_named(name)]
    asks = [("memory_search", {"about": "cart.py"}), ("memory_briefing", {"since": "7d"})]
    for tool in sorted(tools, key=lambda tool: not tool.read_only):
        more = [("", given) for name, given in asks if name == tool.name and tool in tools_named()]
        for ref, arguments in [*filled(tool.listing.input_schema, refs), *more]:
            try:
                yield tool.name, ref, tool.call(agent.next_request(), arguments)
            except LorewellError as error:
                yield tool.name, ref, str(error)


def commands(group, lead=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*lead, name))
        elif not NOT_WAYS_OUT.fullmatch((*lead, name)[0]):
            yield (*lead, name)


def command_answers(refs):
    app, runner = build_app(), CliRunner()
    removes = ("archive", "delete", "forget", "sweep", "inbox")
    for words in sorted(commands(typer.main.get_command(app)), key=lambda w: w[0] in removes):
        for asked in ("", "quokka", "cart.py", *refs):
            done = runner.invoke(app, [*words, *filter(None, [asked])])
            yield " ".join(words), asked, f"{done.output} {done.exception or ''}"
            if "unexpected extra argument" in done.output.lower():
                break


def web_answers(server, client, refs):
    for endpoint in sorted(ENDPOINTS, key=lambda endpoint: endpoint.method != "GET"):
        schema = {"properties": endpoint.parameters.schemas}
        slots = re.findall(r"{(\w+)", endpoint.path)
        schema["required"] = [*slots, *(schema["properties"].keys() & {"q", "payload", "title"})]
        for ref, arguments in filled(schema, refs):
            path = endpoint.path
            for slot in slots:
                path = re.sub(rf"{{{slot}\b.*?}}", quote(str(arguments.pop(slot, "none"))), path)
            given = {"json" if endpoint.has_body else "params": arguments}
            answer = client.request(endpoint.method, f"/api{path}?project=shop", **given)
            yield endpoint.path, ref, answer.text
        if endpoint is ENDPOINTS[0]:
            yield from site_answers(server, client, refs)


def site_answers(server, client, refs):
    folders = sorted({ref.rpartition("/")[0] for ref in refs})
    for route in site_routes(server):
        for ref in [*refs, *folders] if "{" in route else [""]:
            path = re.sub("{.*}", quote(ref), route)
            yield route, ref, client.get(path, params={"q": "quokka"}).text


def site_routes(server):
    app = server.server.config.app
    while not hasattr(app, "routes"):
        app = app.app
    return sorted({route.path for route in app.routes if route.path.startswith("/web/")})


def hook_answers(memory, repo):
    agent = Agent(memory, cwd=repo)
    yield "start", "", agent.start()
    yield "prompt", "", agent.prompt("Why is the quokka in cart.py slow? Mind it.")
    yield "read", "", agent.tool("Read", repo / "cart.py")
    yield "failure", "", agent.fail("pytest cart.py", "Error: mind the quokka in cart.py")


def test_the_owner(vault):
    check("owner", command_answers(vault.refs()), {"section", "diary", "excluded", "prompt"})
    assert b"zzwhisper" not in b"".join(tree(vault.machine.folder).values())


def test_an_agents_hooks_and_tools(vault):
    vault.commit_as_an_earlier_release()
    agent = vault.memory.acting(kind="agent", name="codex")
    answers = itertools.chain(
        hook_answers(vault.memory, vault.repo), tool_answers(agent, vault.refs())
    )
    check("agent", answers, {"public", "beside", "unsynced", "prompt", "said"})
    assert marked("section").encode() in b"".join(tree(vault.wiki.root).values())


def test_an_agents_shell(vault, monkeypatch):
    vault.commit_as_an_earlier_release()
    refs = vault.refs()
    monkeypatch.setenv("CLAUDECODE", "1")
    check("agent", command_answers(refs), {"public", "beside", "unsynced"})


@pytest.mark.parametrize(
    ("audience", "access", "sees"),
    [("token", "write", {"public"}), ("admin", "admin", {"public", "prompt", "teammate"})],
)
def test_a_token(vault, audience, access, sees):
    vault.commit_as_an_earlier_release()
    with Served(vault.wiki) as server:
        bob = server.client(server.token("bob"))
        for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"):
            event = {"hook_event_name": name, "session_id": "bobs", "cwd": "/home/bob/shop"}
            event["prompt"] = f"Why is the {marked('teammate')} in cart.py slow?"
            bob.post("/api/hooks/claude?project=shop", json={"payload": event}).raise_for_status()
        server.hosted.runtime.finish_hooks()
        refs, client = vault.refs(), server.client(server.token("ann", access))
        token = server.owner.acting(kind="agent", name="ann", project="shop")
        answers = itertools.chain(
            site_answers(server, client, refs),
            tool_answers(token.acting(admin=access == "admin", read_only=True), refs),
            web_answers(server, client, refs),
            tool_answers(token.acting(admin=access == "admin"), refs),
        )
        check(audience, answers, sees)


def test_a_remote(vault):
    vault.commit_as_an_earlier_release()
    vault.machine.sync()
    check("remote", [("sync", "", objects_in(vault.machine.remote))], {"public"})


def test_a_teams_repository(vault):
    team_files(vault.repo, {})
    for ref in vault.refs():
        with contextlib.suppress(LorewellError):
            sharing.share(vault.memory, [ref])
    git(vault.repo, "add", "-A")
    check("team", [("share", "", objects_in(vault.repo / ".git"))], {"public"})


def test_a_model(vault):
    server = Server()
    try:
        server.says(lessons())
        memory = allow(set_up(vault.memory, server))
        consent.allow(memory, consent.GLOBAL)
        consolidate(memory)
        memory = configure(memory, advisor="rank")
        retrieval.search(memory, "quokka in cart", Reach(), 10, advisor=advisor_for(memory))
    finally:
        server.close()
    check("llm", [("consolidate", "", server.heard)], {"prompt", "public"})
