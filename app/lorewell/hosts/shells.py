"""Tells an agent that runs `lorewell` in its shell from the person at a terminal."""

from lorewell.client.agent_marks import marked_agent
from lorewell.memory.core.memory import Memory
from lorewell.memory.sessions import shell_calls


def as_its_caller(memory: Memory, has_terminal: bool) -> Memory:
    """Return a `Memory` that acts as the agent running this command, if it is not a person."""
    agent = marked_agent(memory.caller.environment, has_terminal)
    agent = agent or (None if has_terminal else shell_calls.running(memory))
    if agent is None:
        return memory
    return memory.acting(
        kind="agent",
        name=agent[0],
        session=agent[1],
        writes_for_team=True,  # A command reaches a team's page only if it is told to.
        reports_proposals=False,
    )
