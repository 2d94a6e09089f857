"""The service's background jobs. Each module here lists its own as `JOBS`."""
