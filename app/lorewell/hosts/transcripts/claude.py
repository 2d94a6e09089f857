"""Parses Claude Code's transcripts."""

from lorewell.hosts.transcripts.conversation import Conversation, Json

HEADLESS = (
    "sdk-cli"  # the entry point of `claude -p`. Agent managers, where people type, have others
)
_CONTEXTS = (200_000, 1_000_000)
_SUMMARY_LEAD = "This session is being continued"


class Claude(Conversation):
    def __init__(self) -> None:
        super().__init__()
        self._calls: dict[str, tuple[str, Json]] = {}

    def take(self, record: Json) -> None:
        if not is_message(record) or record.get("isSidechain"):
            return
        time = record["timestamp"]
        self.is_scripted = record.get("entrypoint") == HEADLESS
        if queued := _queued(record):
            self.go_on()
            self.hear(time, queued["prompt"], _is_typed(queued))
            return
        message = record["message"]
        content = message["content"]
        known = {"branch": record.get("gitBranch"), "model": message.get("model")}
        self.fields |= {key: value for key, value in known.items() if value}
        if record.get("isCompactSummary"):
            is_led = isinstance(content, str) and content.startswith(_SUMMARY_LEAD)
            self.say(time, content.partition("\n")[2] if is_led else content, "summary")
        elif record["type"] == "user":
            is_hosts = record.get("isMeta") or record.get("promptSource") == "system"
            self.hear(time, content, is_typed=not is_hosts)
        elif message.get("model") != "<synthetic>":  # as in "No response requested."
            self.say(time, content)
        for block in () if isinstance(content, str) else content:
            self._take_block(record, block)

    @staticmethod
    def context_share(record: Json) -> float | None:
        if record.get("isSidechain"):
            return None
        usage = record["message"]["usage"]
        used: int = sum(count for key, count in usage.items() if key.endswith("input_tokens"))
        # The transcript does not say which of the two sizes the model has.
        return used / next((size for size in _CONTEXTS if used < size), used)

    def _take_block(self, record: Json, block: Json) -> None:
        if block["type"] == "tool_use":
            self.go_on()
            self._calls[block["id"]] = (block["name"], block["input"])
        elif call := self._calls.pop(block.get("tool_use_id", ""), None):
            # A hook is given this fuller form of the result.
            result = record.get("toolUseResult")
            result = result if isinstance(result, dict) and result else block.get("content")
            self.use(record["timestamp"], *call, result, bool(block.get("is_error")))


def is_message(record: Json) -> bool:
    return record.get("type") in ("user", "assistant") or bool(_queued(record))


def _queued(record: Json) -> Json | None:
    """Return the record's queued prompt, which came while the agent worked, if it has one."""
    attached = record.get("attachment") or {}
    return attached if attached.get("type") == "queued_command" else None


def _is_typed(queued: Json) -> bool:
    """Whether the user typed a queued prompt, as the host queues its own notices the same way."""
    is_human = (queued.get("origin") or {}).get("kind", "human") == "human"
    return is_human and queued.get("commandMode", "prompt") == "prompt" and not queued.get("isMeta")
