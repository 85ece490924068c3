"""Failures that a user can act on."""


class StationError(Exception):
    """A failure with a stable code, and a message that gives its cause and the next step."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class UnreadableImage(StationError):
    """The file cannot be decoded, or is past a limit."""


class UnusableImage(StationError):
    """The image was read but holds no usable signature: the outcome `recapture`."""

    @property
    def reason(self) -> str:
        return self.code
