"""Talks to the remote with the user's own git configuration and credentials."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lorewell.memory.sync.remote import TRACKING, without_credentials
from lorewell.memory.text.redaction import printable
from lorewell_indexer.errors import LorewellError
from lorewell_indexer.wiki_history.git import Git

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "protocol.ext.allow=never",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
)
# Set for a caller inside another repository's hook, these would send git there.
_OF_ANOTHER_REPOSITORY = re.compile(
    r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|\w*OBJECT_DIRECTOR\w+|NAMESPACE|PREFIX"
    r"|QUARANTINE_PATH|SHALLOW_FILE|GRAFT_FILE|TRACE\w*|CURL_VERBOSE)"
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_OTHER_HASH = re.compile(r"hash algorithm|mismatched algorithms|object format", re.IGNORECASE)
_OVERTAKEN = re.compile(
    r"fetch first|non-fast-forward|stale info|cannot lock ref|failed to update ref"
    r"|incorrect old value|reference already exists"
)


class Unreachable(LorewellError):
    """The network, the credentials or the remote itself failed."""


class Overtaken(Unreachable):
    """Another machine pushed first."""


@dataclass(frozen=True)
class Transport:
    """Runs git against the remote. Only an `interactive` one may ask for a password."""

    git: Git
    url: str
    environment: Mapping[str, str]
    interactive: bool = False
    seconds: float = 600

    def default_branch(self) -> str:
        listing = self._run("ls-remote", "--symref", "--", self.url, "HEAD", "refs/heads/*")
        branches: list[str] = re.findall(r"^\w+\trefs/heads/(.+)$", listing, re.MULTILINE)
        named: list[str] = re.findall(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.MULTILINE)
        if branches:
            return next(name for name in (*named, "main", *branches) if name in branches)
        # Only a clone learns which branch an empty repository expects.
        with tempfile.TemporaryDirectory(dir=self.git.directory) as folder:
            self._run("clone", "--quiet", "--bare", "--template=", "--", self.url, folder)
            return Path(folder, "HEAD").read_text().strip().removeprefix("ref: refs/heads/")

    def fetch(self, branch: str) -> None:
        self.git.clear_stale_locks(TRACKING + branch, "packed-refs")
        # As a pattern, a branch that does not exist yet is no error.
        wanted = f"+refs/heads/{branch}*:{TRACKING}{branch}*"
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        self._run("fetch", *quietly, "--prune", "--", self.url, wanted)

    def push(self, commit: str, branch: str, replacing: str = "") -> None:
        """Push a commit to a branch.

        With `replacing`, the remote's history is overwritten if it still ends there.
        """
        target = f"refs/heads/{branch}"
        plainly = ("--no-verify", "--no-follow-tags", "--no-signed", "--no-recurse-submodules")
        lease = [f"--force-with-lease={target}:{replacing}"] if replacing else []
        self._run("push", "--quiet", *plainly, *lease, "--", self.url, f"{commit}:{target}")

    def _run(self, *arguments: str) -> str:
        given = self.environment or os.environ
        environment = {k: v for k, v in given.items() if not _OF_ANOTHER_REPOSITORY.fullmatch(k)}
        environment |= {"GIT_DIR": str(self.git.directory), "LC_ALL": "C"}
        environment |= {} if self.interactive else _NO_PROMPTS
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        # Files, not pipes: an SSH connection that stays open for reuse would hold a pipe.
        with (
            tempfile.TemporaryFile(dir=self.git.directory) as output,
            tempfile.TemporaryFile(dir=self.git.directory) as errors,
        ):
            process = subprocess.Popen(
                ["git", *settings, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                cwd=self.git.directory,
                env=environment,
                start_new_session=not self.interactive,  # With no terminal, SSH cannot ask.
            )
            self._wait(process)
            output.seek(0)
            errors.seek(0)
            if process.returncode:
                raise self._failure(arguments[0], errors.read(8000).decode(errors="replace"))
            return os.fsdecode(output.read())

    def _wait(self, process: "subprocess.Popen[bytes]") -> None:
        try:
            process.wait(self.seconds)
        except subprocess.TimeoutExpired:
            raise self._failure("fetch", f"no answer in {self.seconds:g} seconds") from None
        finally:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    (os.kill if self.interactive else os.killpg)(process.pid, signal.SIGKILL)
                process.wait()

    def _failure(self, command: str, said: str) -> Unreachable:
        lines = (line.strip().removeprefix("fatal: ") for line in said.splitlines())
        causes = [line for line in lines if line and not line.startswith(("hint:", "To "))]
        cause = " ".join(" ".join(causes[:2]).split()).rstrip(".")
        failed = "could not be pushed to" if command == "push" else "could not be read"
        if _OTHER_HASH.search(said):
            return Unreachable(
                f"{without_credentials(self.url)} is a SHA-256 repository, and a wiki's history "
                "is SHA-1. Make the remote with `git init --bare --object-format=sha1`."
            )
        kind = Overtaken if command == "push" and _OVERTAKEN.search(said) else Unreachable
        return kind(
            printable(without_credentials(f"{self.url} {failed}: {cause}. "))
            + "Your pages are safe here. Check the address and your access, then sync again."
        )
