"""What a request may know of the background threads in its process."""


class BackgroundWork:
    """That of a process which has none, such as a command. `Runtime` is the other kind."""

    is_running = False  # a watcher keeps the index level, and vectors are filled in
    finds_contradictions = False

    @property
    def is_overloaded(self) -> bool:
        """Whether so many requests are under way that each should leave all that it can."""
        return False

    def note_change(self) -> None:
        """Called after an index has changed."""
