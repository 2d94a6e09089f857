"""A scripted model on the loopback, which speaks the OpenAI, Anthropic and reranking APIs."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lorewell.llm import consent, destinations
from lorewell.memory.settings import config_edits
from support.agents import Agent

KEY = "plain-looking-credential"
PROMPT = "Coupon totals drift by a cent, so store prices as integer cents"
ANSWER = "Prices are now integer cents in src/pricing/money.py, because floats drifted."


def lesson(**changes):
    return {
        "type": "decision",
        "title": "Prices are integer cents",
        "body": "Store prices as integer cents, because floats drifted in coupon totals.",
        "evidence": "store prices as integer cents",
        "entities": ["Coupon"],
        "files": ["src/pricing/money.py"],
    } | changes


def lessons(*given):
    return {"lessons": list(given or [lesson()])}


def worked(memory, prompt=PROMPT, answer=ANSWER, cwd=None):
    agent = Agent(memory, cwd=cwd)
    agent.work(prompt, answer)
    return agent


def configure(memory, **values):
    for key, value in values.items():
        config_edits.store(memory.wiki.home, ["llm", key], value)
    return memory.next_request()


def set_up(memory, server, provider="openai"):
    """Returns a caller who has the key."""
    variable = f"{provider.upper()}_API_KEY"
    destinations.set_up(memory.wiki.home, provider, f"{server.url}/v1", "small", "", variable)
    return memory.acting(environment={"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY})


def allow(memory):
    consent.allow(memory.next_request(), consent.chosen_project(memory.next_request()))
    return memory.next_request()


@dataclass
class Step:
    """`answer` is what the model says, or a function of the data that it was sent."""

    answer: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    hangs: bool = False
    truncated: bool = False
    raw: str | None = None
    tokens: int | None = 100


class Server(ThreadingHTTPServer):
    """The last step is repeated."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.headers = [], []
        self.steps = [Step(lessons())]
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def says(self, *steps):
        self.steps = [step if isinstance(step, Step) else Step(step) for step in steps]

    @property
    def heard(self):
        return json.dumps(self.requests)

    @property
    def data(self):
        return _data(self.requests[-1])

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


def _data(body):
    return json.loads(body["messages"][-1]["content"]) if "messages" in body else body


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(body)
        server.headers.append({name.lower(): value for name, value in self.headers.items()})
        step = server.steps.pop(0) if len(server.steps) > 1 else server.steps[0]
        if step.hangs:
            server.closing.wait()
            return
        answer = step.answer(_data(body)) if callable(step.answer) else step.answer
        text = answer if isinstance(answer, str) else json.dumps(answer)
        data = (self._enveloped(step, text) if step.raw is None else step.raw).encode()
        with contextlib.suppress(OSError):
            self.send_response(step.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(data)}
            for name, value in (headers | step.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def _enveloped(self, step, text):
        if step.status != 200:
            return json.dumps({"error": {"message": text}})
        if self.path == "/v1/chat/completions":
            reason = "length" if step.truncated else "stop"
            choice = {"message": {"role": "assistant", "content": text}, "finish_reason": reason}
            usage = step.tokens and {"prompt_tokens": step.tokens - 10, "completion_tokens": 10}
            return json.dumps({"choices": [choice], "usage": usage})
        if self.path == "/v1/messages":
            reason = "max_tokens" if step.truncated else "end_turn"
            usage = step.tokens and {"input_tokens": step.tokens - 10, "output_tokens": 10}
            content = [{"type": "text", "text": text}]
            return json.dumps({"content": content, "stop_reason": reason, "usage": usage})
        return text if self.path == "/rerank" else "no such route"

    def log_message(self, *_):
        pass
