"""A trace's errors as text."""

from __future__ import annotations


class RecordedError(Exception):
    """Stands for an error in a loaded trace. `type_name` is the name of the class that it had."""

    def __init__(self, type_name: str, message: str) -> None:
        super().__init__(type_name, message)
        self.type_name, self.message = type_name, message

    def __str__(self) -> str:
        return self.message


def error_parts(error: BaseException) -> tuple[str, str]:
    """The name of its class, and its message."""
    if type(error).__name__ == "JavaScriptError":
        return error.parts()  # type: ignore[attr-defined,no-any-return]
    name = error.type_name if isinstance(error, RecordedError) else type(error).__name__
    try:
        return name, str(error)
    except Exception:
        return name, "<its __str__ failed>"


def error_text(error: BaseException) -> str:
    name, message = error_parts(error)
    return f"{name}: {message}" if message else name
