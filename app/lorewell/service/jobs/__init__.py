"""The service's background jobs. Each module lists its `JOBS`, for `schedule.all_jobs`."""
