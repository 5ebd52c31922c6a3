"""`refusals generate`: writes the catalog as a module that a tool ships."""

from pathlib import Path

import click

from refusals.catalog.loader import load_catalog
from refusals.catalog.user_files import shown_path
from refusals.cli.output import catalog_option, counted, echo
from refusals.model.diagnostics import Problem, has_errors, visible
from refusals.runtime.generate import module_file, python, typescript

_WRITERS = {"python": python.module_text, "typescript": typescript.module_text}
_SUFFIXES = {"python": (".py",), "typescript": (".ts", ".mts", ".cts")}


@click.command("generate")
@click.argument("language", type=click.Choice(list(_WRITERS)), metavar="python|typescript")
@click.option(
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The file to write.",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the file is out of date.")
@catalog_option
def command(language: str, output: Path, check: bool, folder: Path) -> None:
    """Write one module with a typed function for each refusal, and the guide. It has no dependencies.

    It replaces only a file that this command wrote.
    """
    suffixes = _SUFFIXES[language]
    if output.suffix not in suffixes:
        message = f"the file of a {language} module must end in {' or '.join(suffixes)}."
        raise click.BadParameter(message, param_hint="--output")
    catalog, findings = load_catalog(folder)
    if has_errors(findings):
        raise Problem(*findings)
    text = _WRITERS[language](catalog)
    shown = visible(shown_path(output))
    if check:
        module_file.check(output, text)
    elif module_file.write(output, text):
        count = sum(1 for entry in catalog.refusals if not entry.retired)
        echo(f"Wrote {shown}, with {counted(count, 'refusal')}.")
        return
    echo(f"{shown} is up to date.")
