"""Reads and sets the LLM's destinations: the provider, its address and the model."""

import os
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from lorewell.llm.errors import NotAllowed
from lorewell.memory.settings import config_edits
from lorewell.memory.settings.config import Llm, load_config
from lorewell_indexer.errors import Invalid

PROVIDERS = ("openai", "anthropic", "command")
RERANK_KEY = "LOREWELL_RERANK_KEY"
_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_PORTS = {"http": 80, "https": 443}
HOSTS = ("claude", "codex")
_OLLAMA_PORT = 11434
_OLLAMA_WARNING = (
    "Ollama gives a model 4,096 tokens of context on most machines, and an answer to a request "
    "that it cut is refused. Consolidation needs more: start it with OLLAMA_CONTEXT_LENGTH=32768."
)
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]{0,63}|[a-z_]{1,64}")


@dataclass(frozen=True)
class Destination:
    provider: str  # one of PROVIDERS, or rerank
    origin: str  # scheme, host and port; or the command
    model: str
    url: str = ""
    key_variable: str = ""
    needs_key: bool = False

    @property
    def is_loopback(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")

    @property
    def is_official(self) -> bool:
        """Whether it is the maker's own service, in any of its regions."""
        own = urlsplit(_URLS.get(self.provider, "")).hostname
        scheme, _, host = self.origin.partition("://")
        return bool(own) and scheme == "https" and f".{host}".endswith(f".{own}")

    @property
    def warning(self) -> str:
        """A warning about a server's default that would make most requests fail, if it has one."""
        is_ollama = self.provider != "rerank" and urlsplit(self.url).port == _OLLAMA_PORT
        return _OLLAMA_WARNING if is_ollama else ""

    def __str__(self) -> str:
        return f"{self.origin} ({', '.join(filter(None, (self.provider, self.model)))})"


def chat(config: Llm) -> Destination:
    if not config.provider:
        raise NotAllowed("No LLM is set up, and nothing was sent. See `lorewell llm setup --help`.")
    if config.provider == "command":
        return Destination("command", shlex.join(command_of(config.command)[1]), config.model)
    if not config.model.strip():
        raise Invalid("The provider needs a model. Name one with `lorewell llm setup --model`.")
    if config.key_variable and not _VARIABLE.fullmatch(config.key_variable):
        raise Invalid("Give the name of the variable that holds the key, never the key itself.")
    url = config.url.strip().rstrip("/") or _URLS[config.provider]
    url = url.removesuffix("/chat/completions" if config.provider == "openai" else "/v1")
    found = Destination(config.provider, origin_of(url), config.model.strip(), url)
    # A key goes to its maker, or where the user sends it.
    variable = config.key_variable or (_KEYS[config.provider] if found.is_official else "")
    return replace(found, key_variable=variable, needs_key=bool(variable))


def reranker(config: Llm) -> Destination | None:
    url = config.rerank_url.strip()
    if not url:
        return None
    return Destination("rerank", origin_of(url), config.rerank_model, url, RERANK_KEY)


def configured(config: Llm) -> list[Destination]:
    found = [chat(config)] if config.provider else []
    return found + list(filter(None, [reranker(config)]))


def required(config: Llm) -> list[Destination]:
    """Return the configured destinations, and raise an error if there are none."""
    return configured(config) or [chat(config)]


def origin_of(url: str) -> str:
    """Validate a URL and return its origin. Errors omit the URL, as it may hold a key."""
    try:
        parts = urlsplit(url)
        host = parts.hostname
        port = parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in _PORTS or not url.isprintable() or " " in url:
        raise Invalid("The LLM's URL must look like http://localhost:11434/v1. Correct it.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Invalid("The LLM's URL cannot hold a login or a query. Keys go in the environment.")
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _PORTS[parts.scheme]) else f":{port}")


def command_of(command: str) -> tuple[str, list[str]]:
    """Parse `llm.command` into the agent's name and the words that start it.

    Only Claude Code and Codex are accepted, as only their tools can be turned off.
    """
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise Invalid(f"llm.command cannot be read: {error}. Correct it.") from None
    names = [os.path.basename(word).lower() for word in words]
    host = next((host for name in names for host in HOSTS if host in name), "")
    if not host:
        raise Invalid("The command must run `claude` or `codex`. Give one with --command.")
    if words[-1] in ("-p", "--print", "exec"):
        words.pop()
    return host, [os.path.expanduser(words[0]), *words[1:]]


def set_up(
    home: Path, provider: str, url: str = "", model: str = "", command: str = "", variable: str = ""
) -> Destination:
    """Replace the provider's settings as a whole, so that none of the last one's remain."""
    provider = provider.strip().lower()
    if provider not in PROVIDERS:
        raise Invalid(f"The provider is one of {', '.join(PROVIDERS)}. Give one with --provider.")
    if (url or variable) if provider == "command" else command:
        wanted = "a command and no URL or key" if provider == "command" else "a URL and no command"
        raise Invalid(f"The {provider} provider takes {wanted}. Leave that out.")
    values = {"url": url, "model": model, "command": command, "key_variable": variable}
    config = replace(load_config(home).llm, provider=provider, **values)  # type: ignore[arg-type]
    found = chat(config)
    # With no provider meanwhile, no request sees half of the old settings and half of the new.
    for key, value in [("provider", ""), *values.items(), ("provider", provider)]:
        config_edits.store(home, ["llm", key], value.strip() or None)
    return found


def turn_off(home: Path) -> None:
    for key in ("provider", "advisor"):
        config_edits.store(home, ["llm", key], None)
