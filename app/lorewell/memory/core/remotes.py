"""The names that a git remote goes by: as it is written, and as git and ssh resolve it."""

import contextlib
import os
import re
import subprocess
from functools import lru_cache
from pathlib import Path

from lorewell.memory.core.git_files import read_text

_ADDRESS = re.compile(
    r"(?:(?P<scheme>[\w+.-]+)://(?:[^/]*@)?(?P<server>[^/:]+)(?::\d*)?/"
    r"|(?:[^@/]*@)?(?P<host>[^/:]+):)(?P<path>.+)"
)
_HOST = re.compile(r"\w[\w.-]*")
_DOMAIN = re.compile(r"[\w.-]+\.[a-z]{2,}/")
_MAY_REWRITE = re.compile(r"insteadof|\[include", re.IGNORECASE)
_SECONDS = 2


def normalise_remote(url: str) -> str:
    """`host/path` in lower case, the same over SSH and HTTPS, with no credentials."""
    url = url.strip().rstrip("/").removesuffix(".git")
    if found := _ADDRESS.fullmatch(url.replace("file://", "", 1)):
        return f"{found['server'] or found['host']}/{found['path'].lstrip('/')}".lower()
    return url.removeprefix("file://") if url.startswith(("/", "file://")) else url.lower()


def names_of(url: str, git_folder: Path | None = None) -> tuple[str, ...]:
    """A remote's normalised names, with the one that other machines likeliest share first."""
    if not url:
        return ()
    written = normalise_remote(url)
    expanded = _expanded(url, git_folder)
    resolved = _behind_alias(expanded)
    # `ssh.github.com`, or an address in numbers, is only another way to a host that has a name.
    is_detour = resolved.endswith(f".{written}") or not _DOMAIN.match(resolved)
    first = written if is_detour and _DOMAIN.match(written) else resolved
    return tuple(dict.fromkeys((first, resolved, normalise_remote(expanded), written)))


def is_shared_name(name: str) -> bool:
    """Whether it would mean the same on another machine, as an alias would not."""
    return bool(_DOMAIN.match(name))


def _expanded(url: str, git_folder: Path | None) -> str:
    """The URL after git's `insteadOf` rules."""
    home = Path.home()
    shared = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git/config")
    files = [Path(os.environ.get("GIT_CONFIG_GLOBAL") or home / ".gitconfig"), shared]
    files += [Path("/etc/gitconfig"), *([git_folder / "config"] if git_folder else [])]
    settings = "\n".join(map(read_text, files))
    if not _MAY_REWRITE.search(settings):
        return url
    where = ("--git-dir", str(git_folder)) if git_folder else ()
    # With this flag it only prints the address, and connects to nothing.
    return _asked(("git", *where, "ls-remote", "--get-url", "--", url), settings).strip() or url


def _behind_alias(url: str) -> str:
    name = normalise_remote(url)
    found = _ADDRESS.fullmatch(url.strip())
    if not found or "ssh" not in (found["scheme"] or "ssh"):
        return name
    host = found["server"] or found["host"]
    file = Path.home() / ".ssh/config"
    if not (_HOST.fullmatch(host) and (settings := read_text(file))):
        return name
    options = _asked(("ssh", "-G", "-F", str(file), "-oCanonicalizeHostname=no", host), settings)
    real = re.search(r"^hostname (\S+)$", options, re.MULTILINE)
    return f"{real[1].lower()}/{name.partition('/')[2]}" if real else name


@lru_cache(maxsize=256)
def _asked(command: tuple[str, ...], _settings: str) -> str:
    """Run a command, and cache its output until the settings change, to keep hooks fast."""
    with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
        return subprocess.run(
            command, input="", capture_output=True, text=True, timeout=_SECONDS, check=True, cwd="/"
        ).stdout
    return ""
