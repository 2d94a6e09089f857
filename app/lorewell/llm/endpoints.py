"""The HTTP providers. Their SDKs are imported only when one is used."""

import contextlib
import importlib
import json
from collections.abc import Iterator
from typing import Any

from lorewell.llm.destinations import Destination
from lorewell.llm.errors import BadAnswer, NotReady, Rejected, Unavailable
from lorewell.llm.messages import Reply, Request, Stop, counted, late

_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
NEW_LIMIT = "max_completion_tokens"
_NO_CREDIT = ("insufficient_quota", "credit balance is too low")
# Servers that cut a request short count only what they kept: their context, a power of two.
_CONTEXTS = (2048, 4096, 8192, 16_384)
_CONTEXT_SLACK = 8
_LEAST_TOKEN_BYTES = 2
_MOST_TOKEN_BYTES = 7
_PASSING = (408, 409, 425, 429)
_MAX_RETRY_AFTER = 86_400
_STOPS: dict[str, Stop] = {
    "length": "limit",
    "max_tokens": "limit",
    "model_context_window_exceeded": "context",
    "content_filter": "refusal",
    "refusal": "refusal",
}


def library(place: Destination) -> Any:
    name = "httpx2" if place.provider == "rerank" else place.provider
    try:
        return importlib.import_module(name)
    except ImportError:
        raise NotReady(
            f"The {place.provider} provider needs the `llm` extra. Install Lorewell with it: "
            "in its checkout, `uv tool install --reinstall '.[llm]'`."
        ) from None


def send(place: Destination, key: str, request: Request) -> Reply:
    call = {"openai": _openai, "anthropic": _anthropic, "rerank": _rerank}[place.provider]
    try:
        return call(library(place), place, key, request)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        # The SDKs hand over whatever came with a 200, be it a proxy's HTML page.
        raise BadAnswer(f"was not in the form of the {place.provider} API") from None


def _openai(sdk: Any, place: Destination, key: str, request: Request) -> Reply:
    # OpenAI's newer models refuse the old name, and other servers know only that one.
    limit = request.limit_name or (NEW_LIMIT if place.is_official else "max_tokens")
    options: dict[str, Any] = {limit: request.max_tokens}
    if request.low_effort:
        options["reasoning_effort"] = "low"
    if request.schema:
        form = {"name": "answer", "schema": request.schema}
        options["response_format"] = {"type": "json_schema", "json_schema": form}
    messages = [
        {"role": "system", "content": request.system},
        {"role": "user", "content": request.text},
    ]
    with _client(sdk, sdk.OpenAI, place, _bearer(key), request.seconds) as client:
        answer = client.chat.completions.create(model=place.model, messages=messages, **options)
    if error := getattr(answer, "error", None):  # Gateways send one with a 200.
        raise Rejected(f"{place.origin} gave an error. It said: {json.dumps(error)[:4000]}")
    choice = answer.choices[0]
    usage = answer.usage
    tokens = counted(usage.prompt_tokens, usage.completion_tokens) if usage else 0
    stop = "refusal" if choice.message.refusal else _STOPS.get(choice.finish_reason, "done")
    # This API has one word for both, but a full context stops the model well short of the limit.
    if (
        stop == "limit"
        and usage
        and 0 < counted(usage.completion_tokens) < request.max_tokens * 0.9
    ):
        stop = "context"
    if usage and not place.is_official and _was_cut(request, counted(usage.prompt_tokens)):
        stop = "context"
    content = choice.message.content or ""
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    return Reply("".join(part["text"] for part in parts if part["type"] == "text"), tokens, stop)


def _was_cut(request: Request, tokens_read: int) -> bool:
    """Whether the server read only a part of the request, as Ollama does without a word."""
    size = len(f"{request.system}{request.text}".encode())
    is_full = any(abs(tokens_read - context) <= _CONTEXT_SLACK for context in _CONTEXTS)
    token_bytes = _LEAST_TOKEN_BYTES if is_full else _MOST_TOKEN_BYTES
    return tokens_read >= _CONTEXTS[0] - _CONTEXT_SLACK and size > tokens_read * token_bytes


def _anthropic(sdk: Any, place: Destination, key: str, request: Request) -> Reply:
    headers = {"x-api-key": key} if key else {}
    options = {"output_config": {"effort": "low"}} if request.low_effort else {}
    with _client(sdk, sdk.Anthropic, place, headers, request.seconds) as client:
        answer = client.messages.create(
            model=place.model,
            max_tokens=request.max_tokens,
            system=request.system,
            messages=[{"role": "user", "content": request.text}],
            **options,
        )
    text = "".join(block.text for block in answer.content if block.type == "text")
    tokens = counted(answer.usage.input_tokens, answer.usage.output_tokens) if answer.usage else 0
    return Reply(text, tokens, _STOPS.get(answer.stop_reason, "done"))


def _rerank(http: Any, place: Destination, key: str, request: Request) -> Reply:
    """Send a rerank request, in the form that llama.cpp, vLLM, Jina and Cohere share."""
    body = json.loads(request.text) | ({"model": place.model} if place.model else {})
    try:
        with _transport(http.Client, place, _bearer(key)) as client:
            response = client.post(place.url, json=body, timeout=request.seconds)
    except http.TimeoutException:
        raise late(request.seconds) from None
    except http.HTTPError:
        raise _unreachable(place) from None
    if not response.is_success:
        raise _refusal(place, response)
    return Reply(response.text)


@contextlib.contextmanager
def _client(
    sdk: Any, kind: Any, place: Destination, credentials: dict[str, str], seconds: float
) -> Iterator[Any]:
    """Open an SDK client and translate its errors.

    It never retries, as each try must pass the cap.
    """
    with _transport(sdk.DefaultHttpxClient, place, credentials) as http:
        try:
            yield kind(
                api_key="none", base_url=place.url, timeout=seconds, max_retries=0, http_client=http
            )
        except sdk.APITimeoutError:
            raise late(seconds) from None
        except sdk.APIConnectionError:
            raise _unreachable(place) from None
        except sdk.APIStatusError as error:
            raise _refusal(place, error.response) from None
        except sdk.APIError:
            raise BadAnswer("could not be read") from None


def _transport(kind: Any, place: Destination, credentials: dict[str, str]) -> Any:
    """Make an HTTP client that follows no redirect, as consent is for one origin."""

    def own_headers(request: Any) -> None:
        # The SDKs add headers from this process's environment, which may not be the caller's.
        for name in set(request.headers) - {*_HEADERS, "anthropic-version"}:
            if not name.startswith("x-stainless-raw"):
                del request.headers[name]
        request.headers.update(credentials)

    hooks = {"request": [own_headers]}
    # Loading the trusted certificates takes longer than a local model's answer.
    plain = {"verify": False} if place.url.startswith("http:") and place.is_loopback else {}
    return kind(follow_redirects=False, trust_env=not place.is_loopback, event_hooks=hooks, **plain)


def _bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def _unreachable(place: Destination) -> Unavailable:
    return Unavailable(f"{place.origin} cannot be reached. Check that it is up, and the URL.")


def _retry_after(headers: Any) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (wait := headers.get(name, "").partition(".")[0]).isdecimal():
            return min(int(wait[:12]) * unit, _MAX_RETRY_AFTER)
    return None


def _refusal(place: Destination, response: Any) -> Exception:
    status = response.status_code
    cause = f"{place.origin} answered {status}"
    if any(sign in response.text for sign in _NO_CREDIT):
        return Rejected(f"{cause}: the account has no credit left. Check its billing.")
    if status in _PASSING or status >= 500:
        busy = f"{cause}: it is busy, or over its limit. Try again later."
        return Unavailable(busy, _retry_after(response.headers))
    if status in (401, 403) and place.key_variable:  # These quote the key.
        return Rejected(f"{cause}. Check the key in ${place.key_variable}.", status)
    if status in (401, 403):
        advice = "Name the variable that holds one: `lorewell llm setup --key-variable NAME`."
        return Rejected(f"{cause}, and was sent no key. {advice}", status)
    if status < 400:
        return Rejected(f"{cause}, a redirect. Set up the URL that it leads to.", status)
    return Rejected(
        f"{cause}. Check the URL and the model. It said: {response.text[:4000]}", status
    )
