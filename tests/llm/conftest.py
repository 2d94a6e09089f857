import pytest

from support.llm import Server, allow, set_up


@pytest.fixture
def server():
    made = Server()
    yield made
    made.close()


@pytest.fixture
def allowed(memory, server):
    """A person with a key, in a project that may be sent to the server."""
    return allow(set_up(memory, server))
