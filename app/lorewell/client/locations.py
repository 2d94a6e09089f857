"""The paths of the home, the wiki and the service. Every hook loads this, so it imports little."""

import os
import zlib

SETTINGS = (
    "LOREWELL_HOME",
    "LOREWELL_WIKI",
    "LOREWELL_MODEL_DIR",
    "LOREWELL_KEYWORD_ONLY",
    "LOREWELL_SERVICE",
    "LOREWELL_PERSONA",
)


def home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("LOREWELL_HOME") or "~/.lorewell"))


def default_wiki() -> str:
    return os.path.realpath(os.path.expanduser("~/lorewell"))


def active_file(home: str) -> str:
    """Return the file that names the active wiki. Hooks cannot afford to parse the TOML file."""
    return os.path.join(home, "active-wiki")


def chosen_wiki() -> str | None:
    """The wiki that the environment or `init` named, if any."""
    chosen = os.environ.get("LOREWELL_WIKI")
    if not chosen and os.path.isfile(file := active_file(home())):
        with open(file, "rb") as stream:
            chosen = os.fsdecode(stream.read().strip())
    return os.path.realpath(os.path.expanduser(chosen)) if chosen else None


def wiki() -> str:
    return chosen_wiki() or default_wiki()


def staying_folder(home: str) -> str:
    """Return the folder with a file for each session that keeps the wiki it began with."""
    return os.path.join(home, "staying")


def follow_session(session: str) -> None:
    """Have this process, and those that it starts, use the wiki that a session stays with."""
    file = os.path.join(staying_folder(home()), key(session))
    if session and not os.environ.get("LOREWELL_WIKI") and os.path.isfile(file):
        with open(file, "rb") as stream:
            os.environ["LOREWELL_WIKI"] = os.fsdecode(stream.read())


def key(path: str) -> str:
    """A short, stable name for a path."""
    data = os.fsencode(path)
    name = "".join(c for c in os.path.basename(path) if c.isascii() and c.isalnum())[:16]
    return f"{name or 'wiki'}-{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def run_file(home: str, wiki: str, suffix: str) -> str:
    return os.path.join(home, "run", f"{key(wiki)}.{suffix}")


def cache_folder(home: str, wiki: str) -> str:
    return os.path.join(home, "cache", key(wiki))


def service_is_off() -> bool:
    return os.environ.get("LOREWELL_SERVICE", "").lower() in ("off", "0", "false", "no")


def working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It was deleted.
        return "/"
