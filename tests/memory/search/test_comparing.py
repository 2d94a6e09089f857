"""Each version of a page is compared once, and what was found is kept with the index."""

import pytest

from lorewell.memory.core.memory import begin_request
from lorewell.memory.core.wiki import Wiki
from lorewell.memory.search import retrieval
from lorewell.memory.search.contradictions import comparing
from lorewell_indexer.locks import locked
from lorewell_indexer.wiki.paths import parent
from support import eventually, run, run_json
from support.teams import FOLDER, page, team_files
from support.upkeep import saved

OLD, NEW = "global/88.md", "global/100.md"
PAIR = {OLD: page("Line length is 88"), NEW: page("Line length is 100")}
LATER = {f"global/later/{n}.md": page(f"Topic t{n}x", f"About t{n}x.") for n in range(30)}


@pytest.fixture
def memory(memory):
    saved(memory, PAIR)
    saved(memory, LATER)
    return memory


@pytest.fixture
def compared(monkeypatch):
    real, paths = comparing._compare, []

    def recording(memory, entry):
        paths.append(entry.path)
        return real(memory, entry)

    monkeypatch.setattr(comparing, "_compare", recording)
    return paths


def marks(memory, path):
    return " ".join(retrieval.read(memory.next_request(), path).cautions)


def compare_all(memory):
    while comparing.compare_a_batch(memory, lambda: None):
        pass


def test_an_old_page_is_marked_when_it_is_read_alone(memory, compared):
    assert NEW in marks(memory, OLD)
    assert len(compared) < len(LATER)


def test_another_process_does_not_compare_again(memory, compared):
    compare_all(memory)
    assert sorted(compared) == sorted([*PAIR, *LATER, "global/_global.md"])
    compared.clear()
    fresh = begin_request(Wiki(memory.wiki.root, memory.wiki.home), memory.caller)
    assert NEW in marks(fresh, OLD) and OLD in marks(fresh, NEW) and not compared


def test_a_finding_lapses_with_either_page_and_comes_back_with_its_words(memory):
    compare_all(memory)
    saved(memory, {NEW: page("Line length is 88, as agreed")})
    assert marks(memory, OLD) == ""
    saved(memory, PAIR)
    assert NEW in marks(memory, OLD)
    (memory.wiki.root / NEW).unlink()
    memory.wiki.refresh()
    assert marks(memory, OLD) == ""


def test_a_reader_does_not_wait_for_the_indexes_writer(memory):
    index = memory.wiki.index
    with locked(index.home, 0), index._current().catalog.transaction():
        assert NEW in marks(memory, OLD)
    assert index.comparisons.waiting([OLD])


@pytest.mark.parametrize("scope", ["projects/blog/_project.md", "personas/qa/_persona.md"])
def test_a_global_page_is_not_marked_by_what_this_reader_does_not_get(memory, scope):
    theirs = f"{parent(scope)}/node.md"
    saved(memory, {scope: "Theirs."})
    saved(memory, {"global/node.md": page("Use Node 20"), theirs: page("Use Node 22")})
    compare_all(memory)
    assert memory.wiki.index.comparisons.findings([theirs])
    assert marks(memory, "global/node.md") == ""


def test_a_team_page_is_compared_with_the_users_own(memory, repo):
    compare_all(memory)
    team_files(repo, {"width.md": page("Line length is 120")})
    assert "says otherwise" in marks(memory, f"{FOLDER}/width.md")


@pytest.mark.slow
def test_the_service_compares_the_whole_wiki_unasked(memory, service):
    comparisons = memory.wiki.index.comparisons
    run("search", "nothing")
    eventually(lambda: not comparisons.waiting(PAIR | LATER))
    assert [other for _, other, _ in comparisons.findings([OLD])] == [NEW]
    eventually(lambda: run_json("service", "status")["comparing"] is False)
