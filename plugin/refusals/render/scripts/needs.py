"""Says what a reader must provide in order to run an example's script."""

from collections.abc import Iterator

from refusals.catalog import variables
from refusals.render import rewriting
from refusals.render.curl import ADDRESS
from refusals.render.scripts.plan import Plan

PYTHON_PROGRAM = "`python3`"


def needs_note(plan: Plan, programs: list[str], required: dict[str, str]) -> str:
    """Write the sentences above a script. `required` is the result of `required_variables`."""
    sentences = [f"Needs {_listed(list(dict.fromkeys(programs)))}."]
    settings = [f"`{name}` ({_meaning(plan, reference)})" for name, reference in required.items()]
    if settings:
        sentences.append(f"Export {_listed(settings)}.")
    sentences += _state_sentences(plan)
    return " ".join(sentences)


def command_names(plan: Plan) -> list[str]:
    """Return the program of each command that the script runs, as code. Those in its own folder are left out."""
    names = []
    for step in plan.steps:
        program = next(iter(variables.split_command(step.run or ())), None)
        if program and not program.startswith(("./", "${tmp}")):
            names.append(program_name(program))
    return names


def program_name(word: str) -> str:
    """Write the first word of a command as code."""
    if word == "${python}":
        return PYTHON_PROGRAM
    return f"`{word.rpartition('/')[2]}`"


def _meaning(plan: Plan, reference: str) -> str:
    if reference == ADDRESS:
        return "the address of a running server"
    if reference == "catalog":
        return "the catalog's folder in the tool's source"
    if variables.is_port(reference):
        return "a free port"
    if rewriting.is_secret_variable(reference):
        return plan.view.secret_meaning(reference)
    return "your own value"


def _state_sentences(plan: Plan) -> Iterator[str]:
    config = plan.view.config
    # A program with no HOME asks the system for the real one.
    if "env.HOME" in plan.references() or plan.env.get("HOME", "") is None:
        yield "It can change the settings and logins in your home folder."
    if not config.speaks_http:
        if config.reset:
            yield "Start from the tool's clean state."
        return
    yield "The calls are real, so use a test server with no other data."
    if config.external:
        return
    settings = [f"`{name}`" for name, value in config.env.items() if value is not None]
    if settings:
        yield f"The verified server ran with {_listed(settings)} set."
    if not plan.has_whole_setup:
        yield "Prepare the server with the files and the first commands of the shared setup."


def _listed(items: list[str]) -> str:
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"
