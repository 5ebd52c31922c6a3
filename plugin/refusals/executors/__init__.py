"""The seam between `refusals` and a tool. Subclass `Executor` to verify a kind of tool that is not built in."""

from typing import TYPE_CHECKING

__all__ = ["Call", "Executor", "Reply", "Sandbox"]

if TYPE_CHECKING:
    from refusals.calls import Call, Reply
    from refusals.executors.base import Executor, Sandbox
else:
    # Imported on first use, to keep the Python worker small.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("refusals.executors.base"), name)
