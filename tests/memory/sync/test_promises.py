"""Two machines work at random. Nothing is lost, nothing erased stays, and nothing local leaves.

Each page holds a line that names it, and each edit adds a line of its own, so any text found
anywhere can be traced to its page. `LOREWELL_TEST_SEEDS` sets how many runs there are.
"""

import contextlib
import os
import random
import re

import pytest

from lorewell.memory.changes import erasure, history, undoing
from lorewell.memory.pages import additions, page_moves, removal, updates
from lorewell_indexer.errors import Conflict, Invalid, Refused
from support import git
from support.machines import Machine, objects_in

STEPS = 60
FIRST_SEED = int(os.environ.get("LOREWELL_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("LOREWELL_TEST_SEEDS", "1")))
# A title that is taken, a page that is archived already, later work that an undo would lose.
REFUSALS = {"add": [Conflict], "archive": [Invalid], "undo": [Conflict, Invalid]}
LOCAL = {
    "personal/{}.md": "",
    "global/learned/{}.md": "---\nprovisional: true\n---\n",
    "global/sessions/{}.md": "---\ntype: session\ncaptured: 1\n---\n",
}
NAME = re.compile(r"This is page-\d+-\w+")
LINE = re.compile(r"(?:This is page|Here is edit)-\d+-\w+")


class Run:
    def __init__(self, machines, seed):
        self.machines, self.random = machines, random.Random(seed)
        self.lines = {}  # each page's, by the line that names it
        self.changes = {}  # the page of each change that a person made, and the line it added
        self.undone, self.erased, self.local = set(), set(), set()
        self.weights = {self.add: 5, self.edit: 6, self.move: 3, self.rename: 3, self.archive: 1}
        self.weights |= {self.undo: 3, self.erase: 2, self.sync: 5}

    def step(self, number):
        machine = self.random.choice(self.machines)
        before = pages_of(machine)
        action = self.random.choices(*zip(*self.weights.items(), strict=True))[0]
        action = action if before else self.add
        path = self.random.choice(sorted(before)) if before else ""
        print(number, machine.folder.name, action.__name__, path)
        touched = None
        with contextlib.suppress(*REFUSALS.get(action.__name__, ())):
            touched = action(machine, path, number)
        if action != self.sync:
            assert others(pages_of(machine), touched) == others(before, touched)

    def free_path(self, machine):
        """Few names, so that they are reused. In `global/`, a name is a title too."""
        paths = [f"{folder}/p{n}.md" for folder in ("global/notes", "loose") for n in range(3)]
        free = [path for path in paths if not (machine.root / path).exists()]
        return self.random.choice(free or [f"loose/extra-{self.random.random()}.md"])

    def add(self, machine, _, number):
        kind = self.random.choice(["added", "added", "typed", "typed", "local"])
        page = f"This is page-{number}-{kind}"
        if kind == "added":
            made = additions.add(
                machine.memory, f"P{self.random.randrange(3)}", page, scope="global"
            )
            self.changes[made.outcome.change] = (page, page)
        elif kind == "typed":
            machine.write({self.free_path(machine): f"{page}\n"})
            history.record_outside_edits(machine.wiki)
        else:
            pattern, header = self.random.choice(list(LOCAL.items()))
            machine.write({pattern.format(f"hidden{number}"): f"{header}{page}\n"})
            self.local.add(page)
        self.lines[page] = {page}
        return page

    def edit(self, machine, path, number):
        page, line = name_in(machine, path), f"Here is edit-{number}-x"
        self.changes[updates.edit(machine.memory, path, append=line).outcome.change] = (page, line)
        self.lines[page].add(line)
        return page

    def move(self, machine, path, _):
        page = name_in(machine, path)
        moved = page_moves.move(machine.memory, [path], self.free_path(machine))
        self.changes[moved.outcome.change] = (page, "")
        return page

    def rename(self, machine, path, _):
        page, target = name_in(machine, path), machine.root / self.free_path(machine)
        if not path.removeprefix("_archive/").startswith("personal/"):  # That would share it.
            target.parent.mkdir(parents=True, exist_ok=True)
            (machine.root / path).rename(target)
        return page

    def archive(self, machine, path, _):
        page = name_in(machine, path)
        self.changes[removal.archive(machine.memory, [path]).outcome.change] = (page, "")
        return page

    def undo(self, machine, *_):
        known = [c.id for c in history.history(machine.memory) if c.id in self.changes]
        if not known:
            return None
        change, before = self.random.choice(known[:4]), lines_in(machine)
        undoing.undo(machine.memory, change)
        page, line = self.changes[change]
        assert before - lines_in(machine) <= {line}
        self.undone.add(line)
        return page

    def erase(self, machine, path, _):
        page = name_in(machine, path)
        rest = others(pages_of(machine), page)
        before = {other: change_ids(machine, other) for other in rest}
        self.erase_copies(machine, page)
        stored = objects_in(machine.wiki.git.directory)
        assert self.lines[page].isdisjoint(LINE.findall(stored))
        assert {other: change_ids(machine, other) for other in rest} == before
        self.erased.add(page)
        return page

    def erase_copies(self, machine, page):
        """A conflict leaves a copy, which is a page of its own."""
        for path, data in pages_of(machine).items():
            if page.encode() in data and (machine.root / path).exists():
                erasure.erase(machine.memory, path)

    def sync(self, machine, *_):
        try:
            machine.sync(accepts_loss=True)
        except Refused as refusal:
            assert self.erased and "--erased drop" in str(refusal)
            machine.sync(erased="drop", accepts_loss=True)

    def settle(self):
        for machine in self.machines * 3:
            self.sync(machine)
            for path, data in pages_of(machine).items():
                if "-conflict-" in path and NAME.search(data.decode())[0] in self.erased:
                    erasure.erase(machine.memory, path)

    def lines_of(self, pages):
        return {line for page in pages for line in self.lines[page]}


def pages_of(machine):
    files = machine.files().items()
    return {p: data for p, data in files if NAME.search(data.decode()) and "_proposals" not in p}


def others(pages, page):
    return {path: data for path, data in pages.items() if not page or page.encode() not in data}


def name_in(machine, path):
    return NAME.search(machine.read(path))[0]


def lines_in(machine):
    return set(LINE.findall(b"".join(pages_of(machine).values()).decode()))


def change_ids(machine, path):
    return {change.id for change in history.history(machine.memory, path)}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_the_promises_hold(tmp_path, remote, seed):
    ignoring = {".gitignore": "personal/\n"}
    a, b = Machine(tmp_path / "a", remote), Machine(tmp_path / "b", remote, ignoring)
    a.write(ignoring)
    run = Run([a, b], seed)
    for machine in (a, b):
        run.sync(machine)
    for number in range(STEPS):
        run.step(number)
    run.settle()

    erased, local = run.lines_of(run.erased), run.lines_of(run.local)
    kept = run.lines_of(run.lines) - erased - run.undone
    assert kept <= lines_in(a) | lines_in(b) and kept - local <= lines_in(a) & lines_in(b)
    for data in (*pages_of(a).values(), *pages_of(b).values()):
        assert set(LINE.findall(data.decode())) <= run.lines[NAME.search(data.decode())[0]]
    pushed = objects_in(remote)
    assert local.isdisjoint(LINE.findall(pushed)) and "hidden" not in pushed
    git(remote, "gc", "-q", "--prune=now")  # As its host does in time.
    for repository in (remote, a.wiki.git.directory, b.wiki.git.directory):
        assert erased.isdisjoint(LINE.findall(objects_in(repository)))
    assert a.wiki.git.head() == b.wiki.git.head()
    changes = [change.id for change in history.history(a.memory, limit=1000)]
    assert len(changes) == len(set(changes))
