"""Why a request to an LLM gave nothing."""

from lorewell_indexer.errors import LorewellError, Refused


class NotAllowed(Refused):
    """No provider is set up, or the user has not agreed to this destination."""


class CapReached(Refused):
    """The request might pass the daily cap, so it was not made."""


class NotReady(LorewellError):
    """This caller lacks the key, the SDK or the program. Another may have it."""


class Unavailable(LorewellError):
    """The provider did not take the request, and may later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Late(Unavailable):
    """No answer came in time, though the provider may charge for one."""


class Rejected(LorewellError):
    """The provider refused the request as it stands."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class BadAnswer(LorewellError):
    """An answer came, and cannot be used."""

    def __init__(self, cause: str, advice: str = "Try again, or another model.") -> None:
        super().__init__(f"The model's answer {cause}, so it was not used. {advice}")
