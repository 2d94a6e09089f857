from support.agents import Agent, call
from support.upkeep import configured


def reminded(told):
    return "memory_write" in told


def commit(agent):
    return reminded(agent.run("git commit -m Work", "[main 1234567] Work"))


def test_on_a_cue_at_a_commit_and_after_a_stretch(memory):
    agent = Agent(memory)
    assert reminded(agent.prompt("we usually squash before merging"))
    assert not reminded(agent.prompt("go on")) and not commit(agent)
    assert not any(reminded(agent.prompt(text)) for text in ("the cart", "the totals"))
    assert commit(agent) and not commit(agent)
    assert [reminded(agent.prompt(f"step {n}")) for n in range(6)] == [False] * 5 + [True]


def test_not_when_it_just_saved_nor_where_it_would_cost_a_request(memory, clock):
    agent = Agent(memory)
    for number in range(4):
        agent.prompt(f"step {number}")
        assert agent.stop() == ""
    clock.advance(seconds=5)
    call(memory.acting(session=agent.session), "memory_write", title="Use uv", body="Not pip.")
    assert not commit(agent) and not any(reminded(agent.prompt(f"more {n}")) for n in range(5))


def test_not_for_pasted_text_nor_with_learning_off(memory):
    assert not reminded(Agent(memory).prompt("Fix this:\n```\n# we always retry\n```"))
    agent = Agent(configured(memory, learning__enabled="false"))
    assert not any(reminded(agent.prompt(f"Always use tabs, {n}")) for n in range(7))
    assert not commit(agent)


def test_one_that_was_not_heard_is_given_again(memory):
    agent = Agent(memory)
    for number in range(5):
        agent.prompt(f"step {number}")
    agent.answer_to("UserPromptSubmit", prompt="sixth").unheard()
    assert reminded(agent.prompt("seventh"))
