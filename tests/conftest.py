"""Every test gets a throwaway HOME, no model and no service, unless it asks for them."""

import contextlib
import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from lorewell.memory.admin.wikis import init
from lorewell.memory.core.caller import Caller
from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.models import pinned_model
from lorewell.service.listener import holder
from lorewell_indexer.search.models import ModelFiles
from support import Clock, repository
from support.serving import Served

MODELS = Path(os.environ.get("LOREWELL_TEST_MODELS") or Path(__file__).parents[1] / ".cache/models")
_CLEARED = ("LOREWELL_", "GIT_", "XDG_", "CLAUDE", "CODEX_", "GEMINI_", "OPENAI_", "ANTHROPIC_")
_CLEARED += ("COPILOT_", "CURSOR_", "DEVIN_", "GROK_", "KIMI_", "KIRO_")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The imported modules are millions of objects, which each collection would walk again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The user's home. Lorewell's own is `.lorewell` in it."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(_CLEARED) or name in ("EDITOR", "VISUAL", "NO_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("LOREWELL_SERVICE", "off")
    monkeypatch.chdir(folder)
    yield folder
    _stop_processes_of(folder)


@pytest.fixture
def service(monkeypatch):
    """Lets clients start the service."""
    monkeypatch.delenv("LOREWELL_SERVICE")


@pytest.fixture
def model_dir(monkeypatch):
    """The real model, for child processes too."""
    if not ModelFiles.under(pinned_model(), MODELS).present():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No model: run `make model`.")
    monkeypatch.setenv("LOREWELL_MODEL_DIR", str(MODELS))
    return MODELS


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def wiki(home, clock):
    """A new, active wiki in ~/wiki, on the injected clock."""
    made = init(home / "wiki", home / ".lorewell")[0]
    made.clock = clock
    return made


@pytest.fixture
def repo(home, monkeypatch):
    """The current folder: a repository whose project is `shop`."""
    folder = repository(home / "code/shop", "git@example.com:acme/shop.git")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def memory(wiki, repo):
    """A person in `repo`, with no model."""
    return begin_request(wiki, Caller(cwd=str(repo), keyword_only=True))


@pytest.fixture
def hybrid(memory, model_dir):
    """The same person, with the model."""
    return memory.acting(keyword_only=False, model_dir=str(model_dir))


@pytest.fixture
def served(wiki):
    with Served(wiki) as server:
        yield server


@pytest.fixture
def ann(served):
    """A client whose token may write anywhere."""
    return served.client(served.token("ann"))


def _stop_processes_of(home):
    """Services and workers are detached, so they are found by their HOME."""
    mark = f"HOME={home}\0".encode()
    pids = set()
    # A glob would fail for a process that ends meanwhile.
    for pid in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with contextlib.suppress(OSError):
            if mark in Path(f"/proc/{pid}/environ").read_bytes():
                pids.add(int(pid))
    for file in home.parent.rglob("run/*.pid"):
        pids.add(holder(str(file)))
    for pid in pids - {os.getpid(), None}:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
