"""Runs git so that no configuration, hook or filter of the user's can change what it does."""

import contextlib
import os
import re
import subprocess
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from lorewell_indexer.errors import LorewellError

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.ignoreCase=false",  # Or a rename that only changes letter case would go unrecorded.
    # Git for macOS would respell the names in its arguments, but not those on its input.
    "core.precomposeUnicode=false",
    "core.attributesFile=/dev/null",
    "log.showSignature=false",
    "core.fsyncMethod=fsync",  # On macOS, git by default leaves a commit in the drive's cache.
    "gc.auto=0",
    "safe.directory=*",
)
OLDEST_GIT = (2, 34)
DAMAGED = "The wiki's history is damaged. Run `lorewell doctor --fix`."
NO_OBJECT = "0" * 40
# A live git holds a ref's lock for milliseconds. One this old was left by a crash.
_STALE_LOCK_SECONDS = 2.0


class GitError(LorewellError):
    pass


class Git:
    def __init__(self, directory: Path, work_tree: Path) -> None:
        self.directory = directory
        self.work_tree = work_tree
        self._shared: tuple[int, ...] = ()

    @contextlib.contextmanager
    def sharing(self, lock: int) -> Iterator[None]:
        """Let writing commands inherit the wiki's lock, so that it holds if this process dies."""
        self._shared = (lock,)
        try:
            yield
        finally:
            self._shared = ()

    def run(
        self, *arguments: str, stdin: bytes = b"", writes: bool = False, ok: Sequence[int] = (0,)
    ) -> bytes:
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | {
            "GIT_DIR": str(self.directory),
            "GIT_WORK_TREE": str(self.work_tree),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            # For a new repository, whatever a later git prefers: any machine can then read it.
            "GIT_DEFAULT_HASH": "sha1",
            "GIT_DEFAULT_REF_FORMAT": "files",
            # A partial clone would fetch what it lacks. An older git knows only the second.
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_ALLOW_PROTOCOL": "",
            "LC_ALL": "C",
        }
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", *settings, *arguments],
                input=stdin,
                capture_output=True,
                cwd=self.work_tree,
                env=environment,
                pass_fds=self._shared if writes else (),
                check=False,
            )
        except OSError as error:
            raise GitError(f"git cannot be run: {error.strerror}. Install git.") from None
        if done.returncode not in ok:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            command = next(word for word in arguments if word != "-c" and "=" not in word)
            raise GitError(f"git {command} failed: {cause}")
        return done.stdout

    def exists(self) -> bool:
        return (self.directory / "HEAD").exists()

    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(rb"\d+", self.run("version"))[:2]))

    def has_reftable(self) -> bool:
        """Whether the refs and their logs are in git's binary tables, and not in a file each."""
        return (self.directory / "reftable").is_dir()

    def has_remote(self) -> bool:
        """Whether `origin` is configured. This reads the file, as it is not worth running git."""
        file = self.directory / "config"
        return file.is_file() and b'[remote "origin"]' in file.read_bytes()

    def create(self) -> None:
        self.directory.parent.mkdir(parents=True, exist_ok=True)
        self.run("init", "--quiet", "--initial-branch=main", "--template=", writes=True)
        # Left in place, this would tie the repository to the folder's present path.
        self.run("config", "--unset", "core.worktree", writes=True, ok=(0, 5))

    def branch(self) -> str:
        """The ref that commits go to."""
        if self.has_reftable():
            head = "ref: " + os.fsdecode(self.run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)))
        else:
            head = (self.directory / "HEAD").read_text()
        if not (head := head.strip()).startswith("ref: "):
            raise GitError("The wiki is not on a branch. Run `git switch main` in it.")
        return head.removeprefix("ref: ")

    def head(self) -> str:
        """The latest commit, or "" before the first. Raises if the repository is damaged."""
        if not self.exists():
            return ""
        found = self.run("rev-parse", "--quiet", "--verify", "HEAD^{commit}", ok=(0, 1, 128))
        if not found and (
            not (self.directory / "HEAD").stat().st_size
            or (self.directory / self.branch()).exists()
            or self.run("rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1, 128))
        ):
            raise GitError(DAMAGED)
        return found.decode().strip()

    def missing(self, names: Collection[str]) -> set[str]:
        """Those of these objects that the repository does not have."""
        asked = "".join(f"{name}\n" for name in names).encode()
        lines = self.run("cat-file", "--batch-check", stdin=asked).decode().splitlines()
        return {line.split()[0] for line in lines if line.endswith(" missing")}

    def objects(self, names: Sequence[str]) -> list[bytes | None]:
        """The content of each object, such as `HEAD:path`, or None where it does not exist."""
        if not names:
            return []
        names = [self._on_one_line(name) for name in names]
        asked = b"".join(os.fsencode(name) + b"\n" for name in names)
        output = self.run("cat-file", "--batch=%(objectsize)", stdin=asked)
        found: list[bytes | None] = []
        position = 0
        for name in names:
            if output.startswith(missing := os.fsencode(name) + b" missing\n", position):
                found.append(None)
                position += len(missing)
                continue
            start = output.index(b"\n", position) + 1
            end = start + int(output[position:start])
            found.append(output[start:end])
            position = end + 1
        return found

    def _on_one_line(self, name: str) -> str:
        """Resolve a name with a line break to its hash: git before 2.38 reads one name a line."""
        if "\n" not in name and "\r" not in name:
            return name
        found = self.run("rev-parse", "--quiet", "--verify", name, ok=(0, 1, 128))
        return found.decode().strip() or NO_OBJECT

    def tree(self, commit: str = "", paths: Collection[str] | None = None) -> dict[str, str]:
        """The object name of every regular file, or of these, in a commit or in the latest."""
        if (paths is not None and not paths) or not (commit := commit or self.head()):
            return {}
        listing = self.run("ls-tree", "-r", "-z", commit, "--", *(paths or ())).split(b"\0")
        entries = (os.fsdecode(line).split("\t", 1) for line in listing if line.startswith(b"100"))
        return {path: facts.split()[2] for facts, path in entries}

    def paths_between(self, *commits: str) -> list[str]:
        """The files that differ between two commits, or between one and its first parent."""
        listing = self.run(
            *("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id"),
            *("--diff-merges=first-parent", *commits, "--"),
        )
        return [os.fsdecode(path) for path in listing.split(b"\0") if path]

    def clear_stale_locks(self, *names: str) -> None:
        """Delete the locks that a crash left on refs or the configuration.

        The index's lock can be held for long, so it stays."""
        if self.has_reftable():
            names = ("reftable/tables.list", *(name for name in names if name == "config"))
        for lock in (self.directory / f"{name}.lock" for name in names):
            with contextlib.suppress(FileNotFoundError):
                seen = lock.stat()
                age = time.time() - seen.st_mtime
                time.sleep(min(_STALE_LOCK_SECONDS, max(0, _STALE_LOCK_SECONDS - age)))
                if lock.stat().st_mtime_ns == seen.st_mtime_ns:
                    lock.unlink()
