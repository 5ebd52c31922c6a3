"""Tells a tool's own words from those that it only repeats from the call."""

from collections.abc import Iterable, Sequence

from refusals.catalog import variables
from refusals.catalog.commands import commands_in, program_name
from refusals.judge.evidence import Evidence
from refusals.model import uploads
from refusals.model.calls import Call, describe_call
from refusals.util.json_values import strings_in


def texts_of_call(call: Call) -> list[str]:
    """Return the call as a whole, and each text in it."""
    values = [getattr(call, name) for name in Call.__struct_fields__]
    return [describe_call(call), *strings_in(values)]


def sent_texts(evidence: Evidence) -> list[str]:
    """Return the texts of the wrong call and of the files that it may read, which a compiler quotes in any error."""
    step = evidence.before.step
    scripts = set()
    if step.run:
        scripts = {command.program for command in commands_in(variables.split_command(step.run))}
    example = evidence.example
    files: dict[str, str] = {}
    for fixture in example.given_fixtures:
        files |= fixture.files
    files |= example.files
    for earlier in (*example.all_setup, step):
        files |= earlier.files
    # A script that the example runs may be the tool itself.
    inputs = [text for name, text in files.items() if program_name(name) not in scripts]
    for content in uploads.read_catalog_files(example.before or step, evidence.catalog.folder):
        inputs.append(content.decode("utf-8", "replace"))
    return texts_of_call(step) + inputs


def only_echoes(quotes: Iterable[str], sent: Sequence[str]) -> bool:
    """Tell whether every quote is part of something that was sent. Then any refusal of the call might contain them."""
    for quote in quotes:
        # Tools put quotation marks round what they repeat.
        bare_quote = quote.strip("\"'`‘’“” \n")  # noqa: RUF001
        if not any(bare_quote in text for text in sent):
            return False
    return True
