"""Failures that a person or an agent can act on. Each message gives the cause and the next step."""


class LorewellError(Exception):
    """An expected failure: front ends show its message and no traceback."""


class NotFound(LorewellError):
    """Nothing goes by that name."""


class Invalid(LorewellError):
    """The input is malformed or over a limit."""


class Conflict(LorewellError):
    """Going ahead would overwrite other work."""


class Refused(LorewellError):
    """The caller may not do this."""
