"""Executors send calls to a tool. Subclass `Executor` to verify a kind of tool that is not built in.

Where to look:

- The interface is in `base`. `registry` finds a class by name, and `safe_executor` wraps it for a session.
- The built-in executors are `cli`, `python`, `http` (with `cookies`) and `mcp`. They share the replies of `failures`.
- `mcp` has a `mcp_connection` for each role, which sends over `mcp_transports` and reads with `mcp_replies`.
- A Python target runs in a process from `worker_pool`, whose code is in `worker`. The `app` of `http` or `mcp` is such
  a target too: `app_server` or `mcp_app_server`.
- `server` starts the server of a `start` key, `runner` runs a command to its end, and `windows_programs` finds it.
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
