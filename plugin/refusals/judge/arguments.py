"""Checks that a call sends only arguments that the tool's JSON Schema declares.

Many MCP servers drop other arguments silently, so a fix with a misspelt one would succeed and still be wrong.
"""

from refusals.model.calls import Step
from refusals.model.diagnostics import Problem, error, suggest_choice
from refusals.util.json_schemas import Schema, undeclared


def check_declared(step: Step, tools: dict[str, Schema]) -> None:
    """Raise `Problem` unless the step's tool is one of `tools`, and declares all of the step's arguments."""
    assert step.tool is not None
    if step.tool not in tools:
        message = f'the server does not list the tool "{step.tool}"'
        raise Problem(
            error("undeclared_argument", step.where.at("tool"), message, suggest_choice(step.tool, tools, "tools"))
        )
    argument = next(undeclared(step.args, tools[step.tool]), None)
    if argument is not None:
        name = argument.path.rpartition(".")[2]
        message = f'{step.tool} does not declare the argument "{argument.path}", so the server may have ignored it'
        fix = suggest_choice(name, argument.legal_names, "declared names")
        raise Problem(error("undeclared_argument", step.where.at("args").find(name), message, fix))
