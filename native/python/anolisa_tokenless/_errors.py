"""The one exception that Tokenless raises."""


class TokenlessError(Exception):
    """An operation failed. The message names the cause."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message, code)
        self.message = message
        self.code = code
        """Such as `invalid_request`, `invalid_settings`, `too_large`, `unauthorized`, `expired` or `not_found`."""

    def __str__(self) -> str:
        return self.message
