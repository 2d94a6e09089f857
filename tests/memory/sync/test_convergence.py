"""Machines work at random, and every line that nobody removed must survive."""

import contextlib
import os
import random
import re

import pytest

from lorewell.memory.admin import projects
from lorewell.memory.pages import additions, page_moves, removal, updates
from lorewell.memory.search import reader
from lorewell.memory.sync.transport import Unreachable
from lorewell_indexer.errors import Conflict, Invalid, LorewellError, NotFound
from lorewell_indexer.wiki.private import PRIVATE_MARK
from support import git
from support.machines import Machine, converge, download, evict, objects_in

STEPS = 70
SEEDS = range(int(os.environ.get("LOREWELL_TEST_SEEDS", "2")))
TEXT = re.compile(r"text\d+x")


class Crew:
    def __init__(self, machines, seed):
        self.machines, self.random = machines, random.Random(seed)
        self.written, self.removed, self.offline_until = set(), set(), {}

    def step(self, number):
        machine = self.random.choice(self.machines)
        pages = sorted(p for p in machine.files() if not re.search(r"_\w+\.md|_proposals", p))
        actions = ["add", "append", "rewrite", "move", "drag", "delete", "archive", "sync", "leave"]
        weights = [3, 4, 5, 2, 1, 1, 1, 6, 1]
        action = self.random.choices(actions, weights)[0] if pages else "add"
        page, text = pages and self.random.choice(pages), f"text{number}x"
        if action == "leave":
            self.offline_until[machine] = number + 15
        elif action != "sync":
            try:
                getattr(self, action)(machine, page, text)
            except LorewellError:  # A name that is taken, say. Nothing was changed.
                return
        elif self.offline_until.get(machine, 0) > number:
            with machine.offline(), pytest.raises(Unreachable):
                machine.sync()
        else:
            machine.sync()

    def add(self, machine, page, text):
        title, project = f"Page {self.random.randrange(8)}", self.random.choice(["shop", "blog"])
        additions.add(machine.memory, title, f"{text}\nsecond\nthird", project=project)
        self.written.add(text)

    def append(self, machine, page, text):
        updates.edit(machine.memory, page, append=text, fields={"tags": [text[4:]]})
        self.written.add(text)

    def rewrite(self, machine, page, text):
        header, _, body = machine.read(page).rpartition("---\n")
        lines = body.splitlines()
        number = self.random.randrange(len(lines))
        self.removed.add(lines[number])
        lines[number] = text
        machine.write({page: f"{header}---\n" + "\n".join(lines) + "\n"})
        self.written.add(text)

    def move(self, machine, page, text):
        page_moves.move(machine.memory, [page], f"global/moved-{self.random.randrange(4)}.md")

    def drag(self, machine, page, text):
        (machine.root / page).rename(machine.root / f"global/dragged-{text[4:]}.md")

    def delete(self, machine, page, text):
        self.removed.update(TEXT.findall(machine.read(page)))
        removal.delete(machine.memory, [page])

    def archive(self, machine, page, text):
        removal.archive(machine.memory, [page])


class SecretiveCrew(Crew):
    """Its owners also type private sections, rename projects, and keep their wikis in iCloud."""

    def __init__(self, machines, seed):
        super().__init__(machines, seed)
        self.sections = {machine: set() for machine in machines}
        self.evicted = {machine: {} for machine in machines}

    def step(self, number):
        machine = self.random.choice(self.machines)
        pages = sorted(p for p in machine.files() if re.fullmatch(r"[^_.]+\.md", p))
        actions = [
            "add",
            "append",
            "move",
            "whisper",
            "agent",
            "evict",
            "download",
            "rename",
            "sync",
        ]
        weights = [3, 3, 1, 2, 3, 1, 1, 1, 6]
        action = self.random.choices(actions, weights)[0] if pages else "add"
        # A name may be taken, or a page that is needed may be in iCloud. Nothing changes then.
        with contextlib.suppress(Conflict, Invalid, NotFound):
            getattr(self, action)(machine, pages and self.random.choice(pages), f"text{number}x")

    def sync(self, machine, page, text):
        machine.sync()

    def whisper(self, machine, page, text):
        section = f"<private>{text.replace('text', 'secret')}</private>"
        machine.write({page: f"{machine.read(page)}{section}\n"})
        self.sections[machine].add(section)

    def agent(self, machine, page, text):
        agent = machine.memory.acting(kind="agent", name="codex")
        seen = reader.read(agent, page)
        assert "secret" not in seen.text
        body = seen.body.replace(PRIVATE_MARK, "") + f"{text}\n"
        updates.edit(agent, page, body=body, revision=seen.revision)
        self.written.add(text)

    def evict(self, machine, page, text):
        self.evicted[machine][page] = evict(machine, page)

    def download(self, machine, page, text):
        while self.evicted[machine]:
            download(machine, *self.evicted[machine].popitem())

    def rename(self, machine, page, text):
        if known := machine.memory.scopes.projects:
            projects.rename_project(machine.memory, self.random.choice(known).project, text[4:])


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_two_machines_keep_every_private_section_and_send_none(tmp_path, remote, seed):
    machines = [Machine(tmp_path / name, remote) for name in "ab"]
    crew = SecretiveCrew(machines, seed)
    for number in range(STEPS):
        crew.step(number)
    for machine in machines:
        crew.download(machine, "", "")
    for machine in machines * 2:
        machine.sync()
    texts = [b"".join(machine.files().values()).decode() for machine in machines]
    for machine, text in zip(machines, texts, strict=True):
        assert set(re.findall("<private>.*?</private>", text)) == crew.sections[machine]
    assert crew.written <= set(TEXT.findall("".join(texts))) and any(crew.sections.values())
    assert "secret" not in objects_in(remote)
    assert len({git(machine.root, "rev-parse", "HEAD") for machine in machines}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_three_machines_converge_with_no_text_lost(tmp_path, remote, seed):
    machines = [Machine(tmp_path / name, remote) for name in "abc"]
    crew = Crew(machines, seed)
    for number in range(STEPS):
        crew.step(number)
    converge(*machines)
    files = machines[0].files()
    pages = b"".join(data for path, data in files.items() if "_proposals" not in path).decode()
    assert crew.written - crew.removed <= set(TEXT.findall(pages)) and len(crew.written) > 15
    assert "<<<<" not in pages and machines[0].memory.lookup.problems() == {}
    assert len({git(machine.root, "rev-parse", "HEAD") for machine in machines}) == 1
    assert all(git(machine.root, "status", "--porcelain") == "" for machine in machines)
