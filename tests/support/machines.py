"""Several homes that sync through one bare repository."""

import contextlib
import os
import subprocess

from lorewell.memory.admin.wikis import init
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.sync.syncing import sync
from support import git, tree, write


def bare(folder, branch="main"):
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "--bare", "-b", branch)
    git(folder, "config", "receive.fsckObjects", "true")  # As the hosting services have it.
    return folder


def objects_in(repository):
    """The text of every object, reachable or not."""
    command = ["git", "--git-dir", repository, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")


class Machine:
    def __init__(self, folder, remote, adopted=None):
        write(folder / "wiki", adopted or {})
        self.wiki = init(folder / "wiki", folder / ".lorewell")[0]
        self.root, self.folder, self.remote = self.wiki.root, folder, remote

    @property
    def memory(self):
        return self.within(self.folder)

    def within(self, folder):
        self.wiki.refresh()
        caller = Caller(cwd=str(folder), keyword_only=True, environment=dict(os.environ))
        return begin_request(self.wiki, caller)

    def sync(self, **options):
        return sync(self.memory, str(self.remote), **options)

    def write(self, files):
        write(self.root, files)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write({path: self.read(path).replace(old, new)})

    def files(self):
        return tree(self.root)

    @contextlib.contextmanager
    def offline(self):
        away = self.remote.with_name("away")
        self.remote.rename(away)
        try:
            yield
        finally:
            away.rename(self.remote)


def converge(*machines):
    """Sync until all hold the same files, and return the conflicts that arose."""
    conflicts = [c for machine in (*machines, *machines[:-1]) for c in machine.sync().conflicts]
    assert all(machine.files() == machines[0].files() for machine in machines)
    return conflicts


def evict(machine, path):
    """As iCloud does to save room. Returns what `download` needs."""
    file = machine.root / path
    data = file.read_bytes()
    file.rename(file.with_name(f".{file.name}.icloud")).write_bytes(b"bplist00")
    return data


def download(machine, path, data):
    (file := machine.root / path).write_bytes(data)
    file.with_name(f".{file.name}.icloud").unlink()
