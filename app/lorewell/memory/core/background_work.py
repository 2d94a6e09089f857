"""What a request may know of the background threads in its process."""


class BackgroundWork:
    """The stand-in for a process with no background threads, such as a command. See `Runtime`."""

    is_running = False  # a watcher keeps the index level, and vectors are filled in
    finds_contradictions = False

    @property
    def is_overloaded(self) -> bool:
        """Whether so many requests are under way that each should skip all the work that it can."""
        return False

    def note_change(self) -> None:
        """Called after an index has changed."""
