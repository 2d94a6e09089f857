from lorewell.background import schedule


def test_a_new_release_runs_the_daily_jobs_at_once(wiki, monkeypatch):
    runs = []
    jobs = [schedule.Job("daily", lambda *_: runs.append(schedule.__version__), 86_400)]
    for version in ("0.3.0", "0.3.0", "0.4.0"):
        monkeypatch.setattr(schedule, "__version__", version)
        schedule.Schedule(wiki).run_due(jobs)
    assert runs == ["0.3.0", "0.4.0"]
