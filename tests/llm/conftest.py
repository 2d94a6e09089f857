import pytest

from support.llm import KEY, Server, allow, set_up


@pytest.fixture
def server():
    made = Server()
    yield made
    made.close()


@pytest.fixture
def allowed(memory, server, monkeypatch):
    """A person with a key, in a project that may be sent to the server."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return allow(set_up(memory, server))
