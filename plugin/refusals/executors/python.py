"""The `python` executor. It calls the attributes of a module or an object, in a process of their own."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from refusals.executors.base import Executor
from refusals.executors.target_process import TargetProcess
from refusals.model.calls import Call, Reply
from refusals.model.keys import key

# The user may also write a single name, without a list.
_ClassNames = Annotated[list[str], Meta(extra={"many": True})]


class PythonExecutor(Executor):
    """Sends `tool` steps to a Python target. A return is ok, and an exception in `refuses_with` is a refusal."""

    @dataclass(frozen=True)
    class Settings:
        """The keys of `uses: python`."""

        target: Annotated[str, key("A module, or module:factory. Its attributes are the tools.")]
        refuses_with: Annotated[_ClassNames, key("The exception classes of a refusal.")] = field(
            default_factory=lambda: ["refusals.Refused"]
        )

    _process: TargetProcess | None = None

    def start(self) -> None:
        """Import the target in a new process."""
        target = self.settings.target
        self._process = TargetProcess(self.sandbox, target, user_code=target)
        self._process.open(self.settings.refuses_with)

    def call(self, call: Call) -> Reply:
        """Call the attribute that the step's `tool` names."""
        assert self._process
        return self._process.call(call.tool or "", call.args, self.sandbox.timeout)

    def close(self) -> None:
        """End the target's process."""
        if self._process is not None:
            self._process.close()
