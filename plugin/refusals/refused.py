"""The exception that a tool raises to refuse a call."""


class Refused(Exception):
    """A refusal with a stable code, its words, and the evidence it carries."""

    def __init__(self, code: str | None, message: str, **fields: object) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.fields = fields

    def __str__(self) -> str:
        return self.message
