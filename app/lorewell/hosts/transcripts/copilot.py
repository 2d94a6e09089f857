"""Parses Copilot CLI's transcripts: one `events.jsonl` for each session."""

from lorewell.hosts.transcripts.conversation import Conversation, Json


class Copilot(Conversation):
    def __init__(self) -> None:
        super().__init__()
        self._calls: dict[str, tuple[str, Json]] = {}

    def take(self, record: Json) -> None:
        data = record.get("data") or {}
        time = record.get("timestamp", "")
        if record.get("agentId") or data.get("parentToolCallId"):  # A subagent's own.
            return
        match record.get("type"):
            case "session.start":
                self._begin(data)
            case "session.compaction_complete":
                self.say(time, data.get("summaryContent"), "summary")
            case "user.message":
                self.hear(time, data["content"], is_typed=data.get("source", "user") == "user")
            case "assistant.message":
                self.fields["model"] = data.get("model") or self.fields.get("model")
                self.say(time, data["content"])
            case "tool.execution_start":
                self._calls[data["toolCallId"]] = (data["toolName"], data.get("arguments") or {})
            case "tool.execution_complete" if call := self._calls.pop(data["toolCallId"], None):
                result = data.get("result") or data.get("error")
                self.use(time, *call, result, data.get("success") is False)

    def _begin(self, data: Json) -> None:
        context = data.get("context") or {}
        self.id = str(data["sessionId"])
        self.folder = str(context.get("cwd") or "")
        self.fields["branch"] = context.get("branch")
        self.commits |= {str(context["headCommit"])} if context.get("headCommit") else set()
