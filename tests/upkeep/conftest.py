import pytest


@pytest.fixture(autouse=True)
def keyword_commands(home, monkeypatch):
    monkeypatch.setenv("LOREWELL_KEYWORD_ONLY", "1")
