"""The optional LLM: its provider, consent, cap and automatic work, and the ledger of its calls."""

import time
from collections.abc import Callable
from functools import partial

from lorewell.llm import consent, destinations, ledger, queue
from lorewell.memory.core.memory import Memory
from lorewell.memory.settings import config_edits
from lorewell.tui.dialogs.base import Ask
from lorewell.tui.dialogs.form import Field, Form, Values
from lorewell.tui.jobs import WRITES
from lorewell.tui.setting_up import store
from lorewell.tui.settings.section import Section, Setting, on_or_off
from lorewell.tui.text import BAD, BLANK, GOOD, MUTED, WARN, plain
from lorewell_indexer.errors import Invalid, Refused
from lorewell_indexer.wiki.paths import fold

_LANE = "llm"
_SHOWN_CALLS = 200
_NEXT_ADVISOR = {"off": "rank", "rank": "select", "select": "off"}
_MOMENTS = {"end": "Consolidate at session end", "compact": "Consolidate at compaction"}
_LIMITS = {"daily_tokens": "Tokens a day", "timeout_seconds": "Time-out, s"}
_ADVICE = {
    "advisor_deadline_ms": "Deadline, ms",
    "rerank_url": "Reranker URL",
    "rerank_model": "Its model",
}


class Llm(Section):
    TITLE = "LLM (optional)"
    DEFAULT_CSS = "Llm { max-height: 20; }"

    def settings(self, memory: Memory) -> list[Setting]:
        config = memory.config.llm
        try:
            places = destinations.configured(config)
        except Invalid as error:
            mend = partial(self._edit, "Advisor", _ADVICE)
            return [
                Setting("Provider", plain("mend", BAD), self._set_up, str(error)),
                Setting("Reranker", BLANK, mend),
            ]
        value = plain(config.provider) if config.provider else on_or_off(False)
        note = f"{places[0].origin} {config.model}" if config.provider else "nothing needs one"
        found = [Setting("Provider", value, self._set_up, note)]
        if not places:
            return found
        used = plain(f"{ledger.spent_today(memory):,} of {config.daily_tokens:,}")
        every = on_or_off(False) if config.improve_every == "0" else plain(config.improve_every)
        found += [
            Setting("Test", BLANK, self._test, "sends made-up text only"),
            Setting("Tokens today", used, partial(self._edit, "Limits", _LIMITS)),
        ]
        for moment, name in _MOMENTS.items():
            toggled = sorted({*config.consolidate_at} ^ {moment})
            change = partial(store, self.app, "llm.consolidate_at", toggled)
            found.append(Setting(name, on_or_off(moment in config.consolidate_at), change))
        schedule = partial(self._edit, "Review every (1d; 0 for never)", {"improve_every": "Every"})
        advisor = partial(store, self.app, "llm.advisor", _NEXT_ADVISOR[config.advisor])
        deadline = plain(f"{config.advisor_deadline_ms} ms")
        found += [
            Setting("Review finished sessions", every, schedule),
            Setting("Advisor", plain(config.advisor), advisor, "for search and recall"),
            Setting("Deadline and reranker", deadline, partial(self._edit, "Advisor", _ADVICE)),
        ]
        given = [consent.consents(memory, place) for place in places]
        for project in [consent.GLOBAL, *(scope.project for scope in memory.scopes.projects)]:
            is_allowed = all(fold(project) in each for each in given)
            value = plain("✓ allowed", GOOD) if is_allowed else plain("not allowed", MUTED)
            toggle = partial(self._revoke if is_allowed else self._allow, project)
            found.append(Setting(f"Send {consent.label(project)}", value, toggle))
        return found

    async def _set_up(self) -> None:
        if self.app.demo:
            raise Refused("The demo sends nothing anywhere. Run `lorewell` to set up an LLM.")

        def save(values: Values, memory: Memory) -> None:
            if not values["provider"]:
                destinations.turn_off(memory.wiki.home)
                return
            unused = ("url", "variable") if values["provider"] == "command" else ("command",)
            destinations.set_up(memory.wiki.home, **values | dict.fromkeys(unused, ""))

        now = await self.app.jobs.run(lambda memory: memory.config.llm)
        fields = [
            Field("provider", "Provider", now.provider, choices=("", *destinations.PROVIDERS)),
            Field("url", "URL", now.url, "Empty for the provider's own"),
            Field("model", "Model", now.model),
            Field("variable", "Key variable", now.key_variable, "Its name, never the key"),
            Field("command", "Command", now.command, "claude or codex"),
        ]
        await self._form("LLM provider", fields, save)

    async def _edit(self, heading: str, labels: dict[str, str]) -> None:
        def save(values: Values, memory: Memory) -> None:
            if url := values.get("rerank_url"):
                destinations.origin_of(url)
            for key, text in values.items():
                config_edits.set_text(memory.wiki.home, f"llm.{key}", text)

        now = await self.app.jobs.run(lambda memory: vars(memory.config.llm))
        await self._form(
            heading, [Field(k, label, str(now[k])) for k, label in labels.items()], save
        )

    async def _form(
        self, heading: str, fields: list[Field], save: Callable[[Values, Memory], None]
    ) -> None:
        async def submit(values: Values) -> None:
            await self.app.jobs.run(partial(save, values), WRITES)

        await self.app.push_screen_wait(Form(heading, fields, submit))
        self.app.view.reload()

    async def _test(self) -> None:
        def ask(memory: Memory) -> str:
            from lorewell.llm.status import try_out

            return " ".join(f"{t.origin} answered in {t.seconds} s." for t in try_out(memory))

        try:
            self.app.tell(await self.app.jobs.run(ask, _LANE))
        finally:
            self.app.view.reload()

    async def _allow(self, project: str) -> None:
        # The same Memory throughout, so that what is allowed is what was shown.
        shown, text = await self.app.jobs.run(lambda m: (m, consent.disclosure(m, project)))
        if await self.app.push_screen_wait(Ask("Allow the LLM", text, {"yes": "Allow"})):
            await self.app.jobs.run(lambda _: consent.allow(shown, project), WRITES)
            self.app.view.reload()

    async def _revoke(self, project: str) -> None:
        await self.app.jobs.run(lambda memory: consent.revoke(memory, project), WRITES)
        self.app.view.reload()


class LlmCalls(Section):
    TITLE = "LLM calls"
    DEFAULT_CSS = "LlmCalls { max-height: 12; }"

    def settings(self, memory: Memory) -> list[Setting]:
        found = []
        for job in queue.unfinished(memory):
            details = partial(self._show, f"Session {job.session} is {job.state}. {job.error}")
            found.append(Setting(f"Session {job.session[-8:]}", plain(job.state, WARN), details))
        for call in ledger.calls(memory, _SHOWN_CALLS):
            when = time.strftime("%d %b %H:%M:%S", time.localtime(call.time))
            value = plain(f"{call.tokens:,} {call.outcome}", GOOD if call.outcome == "ok" else WARN)
            text = (
                f"{call.purpose} to {call.origin} {call.model}: {call.tokens:,} tokens, "
                f"{call.seconds:g} s, {call.outcome}."
            )
            name = f"{when} {call.purpose}"
            found.append(Setting(name, value, partial(self._show, text), call.project))
        return found or [Setting("None yet", BLANK, partial(self._show, "No call has been made."))]

    async def _show(self, text: str) -> None:
        self.app.tell(text)
