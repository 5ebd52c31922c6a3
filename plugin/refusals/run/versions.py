"""Asks a tool for its version, with its executor's `version` step."""

import threading
from typing import Any

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.model.calls import Step
from refusals.model.diagnostics import Problem, error
from refusals.run.session import Session
from refusals.run.steps import run_setup
from refusals.util.json_values import is_number, to_text

_MAX_LENGTH = 100


class VersionAnswer:
    """What one executor's `version` step gave in this run. Hold `lock` to read or set the rest."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.version: str | None = None
        self.problem: Problem | None = None


def needs_the_tool(config: ExecutorConfig, step: Step) -> bool:
    """Tell whether the tool must be started and set up for the step. `git --version` needs neither."""
    if step.kind != "run" or config.start or config.services:
        return True
    return any(name in config.saves or variables.is_port(name) for name in variables.in_step(step))


def read_version(session: Session, step: Step) -> str:
    """Send the step, and return the first line of what it saves, redacted. Raises `Problem`."""
    run_setup(session, [step], "version")
    value = session.saved["version"]
    if not _is_a_version(value):
        message = f"`{step.save['version']}` gives no version"
        fix = "use an expression that finds text or a number. Some programs print their version to stderr."
        details = (("found", to_text(value) or "empty text"),)
        raise Problem(error("nothing_saved", step.where.at("save"), message, fix, details))
    # Redacted before it is cut, or a part of a secret could stay.
    redacted = session.redactor.text(str(value))
    first_line = redacted.strip().partition("\n")[0].strip()
    if len(first_line) > _MAX_LENGTH:
        return f"{first_line[:_MAX_LENGTH]}…"
    return first_line


def _is_a_version(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip())
    return is_number(value)
