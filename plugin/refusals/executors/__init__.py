"""Executors send calls to a tool. Subclass `Executor` to verify a kind of tool that is not built in.

Where to look:

- The interface is in `base`. `registry` finds a class by name, and `safe_executor` wraps it for the verifier.
- The built-in executors are `cli`, `python`, `http` and `mcp`. `failures` has the broken replies that they share.
- `http` is helped by `http_bodies` and `cookies`.
- A Python target, or the `app` of `http`, runs in a process of its own: `target_process`, `worker_pool` and `worker`.
- `server` starts the server of a `start` key, and `runner` runs a command to its end.
- On Windows, `windows_programs` finds and starts a program.
- `supervisor` and `cleanup` make sure that no process or folder is left after a run.
"""

from typing import TYPE_CHECKING

__all__ = ["Call", "Executor", "Reply", "Sandbox"]

if TYPE_CHECKING:
    from refusals.executors.base import Executor, Sandbox
    from refusals.model.calls import Call, Reply
else:
    # Imported on first use, to keep the Python worker small.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("refusals.executors.base"), name)
