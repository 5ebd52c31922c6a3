"""Writes the script with which a reader repeats a whole example. It is published as a file of its own.

- `plan` turns the example's steps into actions, and says what the reader must provide. Start reading here.
- `checks` says how each step must end, if the script is to go on.
- `shell_script` writes a plan for the `http` and `cli` executors. `jq` translates its expressions.
- `target_script` and `mcp_script` write one in Python, with `python_script`. `python_expressions` translates for them.

Each of them raises `NoScript` for what it cannot write, so that no script is published that would not run.
"""

from refusals.render.example_view import ExampleView
from refusals.render.scripts.mcp_script import mcp_script
from refusals.render.scripts.plan import NoScript, Script
from refusals.render.scripts.shell_script import shell_script
from refusals.render.scripts.target_script import target_script

__all__ = ["Script", "script_for"]

# Files are never shortened in a script, and a reader must be able to read it before running it.
_MAX_CHARACTERS = 20_000


def script_for(view: ExampleView) -> Script | None:
    """Return the example's script, which may only say why there is none. An example that has not passed gets None."""
    if not view.has_passed:
        return None
    if not view.config.is_built_in:
        return _no_script("the tool is called in a way of its own")
    try:
        script = _write(view)
    except NoScript as reason:
        return _no_script(str(reason))
    if len(script.code) > _MAX_CHARACTERS:
        return _no_script(f"it would be longer than {_MAX_CHARACTERS:,} characters")
    return script


def _write(view: ExampleView) -> Script:
    if view.config.speaks_mcp:
        return mcp_script(view)
    if view.config.calls_functions:
        return target_script(view)
    return shell_script(view)


def _no_script(reason: str) -> Script:
    return Script(note=f"There is no script for this example, because {reason}.")
