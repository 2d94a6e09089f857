import pytest

from lorewell.memory.search import refs
from lorewell_indexer.errors import NotFound
from support.upkeep import add, agent, saved


def refusal(memory, ref):
    with pytest.raises(NotFound) as error:
        refs.resolve(memory, ref)
    return str(error.value)


@pytest.mark.parametrize("ref", ["line length", "[[Line lenght]]", "rules/line-length.md"])
def test_an_unknown_name_is_answered_with_the_nearest_titles(memory, ref):
    path = add(memory, "Line length is 100")
    add(memory, "Formatting", "The line length is set in the project file.")
    assert refusal(memory, ref).endswith(f"Did you mean 'Line length is 100' ({path})?")
    assert refusal(memory, "the length of a good walk").endswith("Search for it to get its path.")


def test_no_title_is_suggested_that_the_caller_may_not_see(memory):
    add(memory, "Line length is 100")
    hidden = ("projects/vault/notes", "personas/critic/notes", "projects/shop/_proposals")
    saved(
        memory,
        {f"{folder}/line-length-secret.md": "Eighty" for folder in hidden}
        | dict.fromkeys(["projects/vault/_project.md", "personas/critic/_persona.md"], ""),
    )
    for caller in (agent(memory), agent(memory, projects=("shop",))):
        answer = refusal(caller, "line length")
        assert "Line length is 100" in answer and "secret" not in answer
