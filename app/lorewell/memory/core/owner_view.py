"""The owner's view of a wiki, for the chores that concern every persona."""

from lorewell.memory.core.memory import Memory


def overseeing(memory: Memory) -> Memory:
    """A person at this machine who has taken no persona looks after them all."""
    is_owner = memory.caller.kind == "person" and memory.caller.cwd and not memory.persona
    return memory.acting(persona="*") if is_owner else memory
