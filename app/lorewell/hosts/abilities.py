"""A host's declaration as the row that `doctor` and the manual show."""

from lorewell.hosts.dialects import Dialect, Evidence

EVIDENCE: dict[Evidence, str] = {
    "run": "seen in the real program",
    "source": "from the source of its hook runner",
    "docs": "from its documentation, never run",
}
NEVER = "no"


def abilities(dialect: Dialect) -> dict[str, str]:
    """When each thing reaches the host's model."""
    hears = dialect.hears

    def first(**moments: str) -> str:
        return next((when for moment, when in moments.items() if moment in hears), NEVER)

    prompts = first(prompt="at once", tool="next tool") if dialect.reports_prompt else NEVER
    return {
        "briefing": first(start="at start", prompt="first prompt", tool="first tool"),
        "prompt recall": prompts,
        "file and error recall": first(tool="with result"),
        "command rules": first(before_tool="before", tool="with result"),
        "guards": "hold" if dialect.refusal else NEVER,
        "subagent briefing": first(subagent="at start"),
    }


def summary(dialect: Dialect) -> str:
    cells = "; ".join(f"{name}: {when}" for name, when in abilities(dialect).items())
    return f"{cells[0].upper()}{cells[1:]} ({EVIDENCE[dialect.checked]})."
