import pytest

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


@pytest.mark.parametrize(
    "prompt",
    [
        "Don't add comments to the code.",
        "that should be patch, we're in beta",
        "记住：这里只用 pnpm",
        "从现在开始，提交信息用英文",
        "今後はタブを使ってください",
        "覚えておいて：デプロイは火曜日",
        "Запомни: деплой только по вторникам",
        "С этого момента пиши тесты",
        "Merk dir: wir nutzen pnpm",
        "Ab jetzt bitte Tabs",
        "Recuerda: usamos pnpm",
        "A partir de ahora usa tabuladores",
        "Désormais, utilise pnpm",
        "Não, deveria ser patch",
        "앞으로 pnpm을 써줘",
        "अब से pnpm इस्तेमाल करो",
    ],
)
def test_on_a_likely_correction_in_any_main_language(memory, prompt):
    assert reminded(Agent(memory).prompt(prompt))


@pytest.mark.parametrize("prompt", ["修复购物车的错误", "Исправь корзину", "I don't know, try it"])
def test_not_on_a_plain_request(memory, prompt):
    assert not reminded(Agent(memory).prompt(prompt))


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
