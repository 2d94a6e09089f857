import pytest

from lorewell.memory.search.queries import search
from lorewell_indexer.search.query import Query
from support import run_json
from support.upkeep import saved

PAGES = {
    "Ops Notes/redis.md": "The cache is Redis, with a warm start.",
    "Ops Notes/disk.md": "The cache is on a disk.",
    "dev/hooks.md": "Never commit with `--no-verify`, as the cache turns stale.",
    "dev/races.md": "The race detector slows each test.",
    "dev/linker.md": "A build of the cache needs `-lssl`.",
    "dev/tokyo.md": "cache 東京",
}
CACHE = {"redis", "disk", "hooks", "linker", "tokyo"}


def test_typed_operators_narrow_and_pasted_ones_are_words(memory):
    saved(memory, PAGES)
    for typed, titles in {
        "cache -redis": CACHE - {"redis"},
        "-Redis cache -disks": CACHE - {"redis", "disk"},
        'cache -"warm start" -東京': CACHE - {"redis", "tokyo"},
        'cache -"start warm"': CACHE,
        'cache PATH:"ops notes"': {"redis", "disk"},
        "cache -path:dev/": {"redis", "disk"},
        "path:ops -redis": {"disk"},
        "cache path:nowhere": set(),
        'go test -"race"': set(),
        "--no-verify": {"hooks"},
        "git commit --no-verify": {"hooks"},
        "-race": {"races"},
        "go test -race": {"races"},
        "runner -v -race": {"races"},
        "runner -race ./...": {"races"},
        "error: unknown -race": {"races"},
        "it failed\nrunner -race": {"races"},
        "build -lssl": {"linker"},
        '"the -race detector"': {"races"},
        "detector path:/usr/bin": {"races"},
        "detector path::Path": {"races"},
    }.items():
        assert {hit.entry.title for hit in search(memory, typed).hits} == titles, typed
    assert "without pages that say redis" in search(memory, "cache -redis").how
    assert len(search(memory, Query("cache -redis", literal=True)).hits) == len(CACHE)
    found = run_json("search", "cache path:ops -redis")
    assert ([hit["title"] for hit in found["hits"]], found["excluded"]) == (["disk"], ["redis"])


@pytest.mark.parametrize("typed", ["storage -redis", "storage path:disk"])
def test_a_page_that_is_left_out_does_not_come_back_by_meaning(hybrid, typed):
    saved(hybrid, PAGES)
    titles = [hit.entry.title for hit in search(hybrid, f"cache {typed}").hits]
    assert "disk" in titles and "redis" not in titles
