"""The exceptions that the client raises."""

import grpc


class Error(Exception):
    """A refused call or a job that did not succeed.

    `message` is the server's own, and `code` is the name of a gRPC status code. `row` is the
    row of a batch that is at fault, counting from 0, or None.
    """

    def __init__(
        self, message: str, code: str = "INVALID_ARGUMENT", row: int | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.row = row


class InvalidArgument(Error, ValueError):
    """Bad input. The message names the field, the value and the rule."""


class OutOfRange(Error, ValueError):
    """A spot, state or time that the model does not cover."""


class NotFound(Error, LookupError):
    """No such model, version or job."""


class Unavailable(Error):
    """The server could not be reached, even after retries."""


_CLASSES = {
    "INVALID_ARGUMENT": InvalidArgument,
    "OUT_OF_RANGE": OutOfRange,
    "NOT_FOUND": NotFound,
    "UNAVAILABLE": Unavailable,
}
CODE_NAMES: dict[int, str] = {code.value[0]: code.name for code in grpc.StatusCode}


def error_for(code: str, message: str, row: int | None = None) -> Error:
    return _CLASSES.get(code, Error)(message, code, row)
