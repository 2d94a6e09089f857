"""Parses Gemini CLI's transcripts: JSON Lines, and the single JSON object of older versions."""

from lorewell.hosts.transcripts.conversation import Conversation, Json


class Gemini(Conversation):
    """Parses a Gemini CLI transcript.

    A message is written again as it grows, so each version adds only what is new in it.
    """

    def __init__(self) -> None:
        super().__init__()
        self._taken: set[tuple[str, str]] = set()  # each message's id, with one part of it

    def take(self, record: Json) -> None:
        if "projectHash" in record:
            self.id = str(record["sessionId"])
            self.is_subagent = (record.get("kind") or "main") != "main"
        elif "id" in record:
            self._take_message(record["id"], record)
        for number, message in enumerate(record.get("messages") or ()):
            self._take_message(message.get("id") or str(number), message)

    def _take_message(self, name: str, message: Json) -> None:
        if message.get("type") not in ("user", "gemini"):
            return
        time = message["timestamp"]
        self.fields["model"] = message.get("model") or self.fields.get("model")
        if message["content"] and self._is_new(name, "text"):
            (self.hear if message["type"] == "user" else self.say)(time, message["content"])
        for number, call in enumerate(message.get("toolCalls") or ()):
            results = [part.get("functionResponse", {}) for part in call.get("result") or ()]
            is_over = results or call.get("status") in ("success", "error")
            if is_over and self._is_new(name, str(number)):
                result = results[0].get("response") if results else ""
                failed = call.get("status") == "error"
                self.use(time, call["name"], call.get("args"), result, failed)

    def _is_new(self, name: str, part: str) -> bool:
        is_new = (name, part) not in self._taken
        self._taken.add((name, part))
        return is_new
