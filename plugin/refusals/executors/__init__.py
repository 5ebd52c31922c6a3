"""The seam between `refusals` and a tool. Subclass `Executor` to verify a kind of tool that is not built in."""

from refusals.calls import Call, Reply
from refusals.executors.seam import Executor, Sandbox

__all__ = ["Call", "Executor", "Reply", "Sandbox"]
