import asyncio

import pytest

from lorewell.tui.jobs import READS
from support import write


@pytest.mark.slow
def test_no_letter_is_lost_whenever_the_job_before_a_dialog_ends(wiki, memory, play, monkeypatch):
    write(wiki.root, {"Inbox/Plan.md": "A plan.\n"})

    @play
    async def steps(ui):
        in_thread = ui.app.jobs.submit

        async def counted(job):
            """A thread ends at any moment. This ends after so many turns of the event loop."""
            for _ in range(turns):
                await asyncio.sleep(0)
            return job(memory.next_request())

        def submit(job, lane):
            return asyncio.ensure_future(counted(job)) if lane == READS else in_thread(job, lane)

        await ui.burst("ctrl+l")
        monkeypatch.setattr(ui.app.jobs, "submit", submit)
        for turns in range(10, 30):
            await ui.burst("+", "=Work")
            assert ui.app.focused.value == "Work", turns
            await ui.burst("escape")
