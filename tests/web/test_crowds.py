from concurrent.futures import ThreadPoolExecutor

from lorewell.memory.changes import history
from support import eventually


def test_writes_that_wait_together_share_one_run_of_git(served, wiki, monkeypatch):
    clients = {name: served.client(served.token(name)) for name in ("one", "two", "three")}
    commands, run = [], wiki.git.run
    monkeypatch.setattr(wiki.git, "run", lambda *a, **o: commands.append(a[0]) or run(*a, **o))
    with ThreadPoolExecutor(3) as pool, wiki.store.lock():
        sent = [
            pool.submit(
                client.post, "/api/pages", json={"title": name, "body": name, "project": "shop"}
            )
            for name, client in clients.items()
        ]
        eventually(lambda: wiki.store.waiting_writers == 3)
    assert [each.result().status_code for each in sent] == [201] * 3
    assert commands.count("fast-import") == 1
    changes = history.history(served.owner, limit=3)
    assert {change.summary for change in changes} == {f"Add {name}" for name in clients}
