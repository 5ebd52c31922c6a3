"""`refusals generate`: writes the catalog as a module that a tool ships, or as an overlay for its OpenAPI document."""

from pathlib import Path

import click

from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel
from refusals.catalog.user_files import shown_path
from refusals.cli.output import catalog_option, counted, echo, hide_secrets_of, print_findings
from refusals.formats.openapi import read_document
from refusals.model.diagnostics import Problem, error, has_errors, in_order, visible
from refusals.model.results import Report
from refusals.recordings.store import Recordings
from refusals.redaction import for_display
from refusals.render.excluded_entries import published_part
from refusals.render.overlay import make_overlay
from refusals.render.site_content import SiteContent
from refusals.run.api_documents import read_api_document
from refusals.run.preflight import load_checked
from refusals.runtime.generate import module_file, python, typescript
from refusals.util.yaml_io import to_yaml

_WRITERS = {"python": python.module_text, "typescript": typescript.module_text}
_SUFFIXES = {"python": (".py",), "typescript": (".ts", ".mts", ".cts"), "openapi": (".yml", ".yaml")}


@click.command("generate")
@click.argument("language", type=click.Choice(list(_SUFFIXES)), metavar="python|typescript|openapi")
@click.option(
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The file to write.",
)
@click.option(
    "--from",
    "source",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="With openapi: the document that the overlay is for. Default: the executor's `openapi`.",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the file is out of date.")
@catalog_option
def command(language: str, output: Path, source: Path | None, check: bool, folder: Path) -> None:
    """Write one module with a typed function for each refusal, and the guide. It has no dependencies.

    With openapi, write an OpenAPI Overlay that adds the recorded replies to your document's responses.
    It replaces only a file that this command wrote.
    """
    suffixes = _SUFFIXES[language]
    if output.suffix not in suffixes:
        noun = "an overlay" if language == "openapi" else f"a {language} module"
        message = f"the file of {noun} must end in {' or '.join(suffixes)}."
        raise click.BadParameter(message, param_hint="--output")
    if source and language != "openapi":
        raise click.UsageError("--from goes only with openapi.")
    catalog, findings = load_checked(folder) if language == "openapi" and not source else load_catalog(folder)
    if has_errors(findings):
        raise Problem(*findings)
    if language == "openapi":
        text, count = _overlay_text(catalog, source)
    else:
        text = _WRITERS[language](catalog)
        count = sum(1 for entry in catalog.refusals if not entry.retired)
    shown = visible(shown_path(output))
    if check:
        module_file.check(output, text)
    elif module_file.write(output, text):
        echo(f"Wrote {shown}, with {counted(count, 'refusal')}.")
        return
    echo(f"{shown} is up to date.")


def _overlay_text(catalog: CatalogModel, source: Path | None) -> tuple[str, int]:
    """Return the overlay, and the number of refusals in it. Print what it leaves out."""
    redactor = hide_secrets_of(catalog)
    executors = _executors_of_document(catalog, source)
    document = read_document(source) if source else read_api_document(catalog, executors[0])
    recordings = Recordings(catalog, redactor=redactor)
    report = Report(tuple(recordings.current.values()))
    content = SiteContent(published_part(for_display(catalog, redactor)), report)
    overlay = make_overlay(content, document, executors)
    print_findings(in_order([*recordings.findings(), *overlay.warnings]), err=True)
    if not overlay.refusal_ids:
        message = "no refusal has a recorded reply from an operation of this document"
        fix = "run `refusals verify --record` first."
        raise Problem(error("nothing_ran", catalog.settings.where, message, fix))
    unrecorded = [entry for entry in content.catalog.refusals if not (entry.retired or content.results_of(entry))]
    if unrecorded:
        echo(f"Left out {counted(len(unrecorded), 'refusal')} with no recorded reply.", err=True)
    if not catalog.settings.base_url:
        echo("The examples link to no page, because catalog.yml has no `base_url`.", err=True)
    text = f"# {module_file.first_line('openapi')}\n{to_yaml(overlay.data)}"
    # It also holds copies of the document's own responses.
    redactor.gate(text, "the overlay", document.start)
    return text, len(overlay.refusal_ids)


def _executors_of_document(catalog: CatalogModel, source: Path | None) -> list[str]:
    """Return the executors whose replies go into the overlay."""
    configs = [config for config in catalog.settings.executors.values() if config.is_http_api]
    if source:
        files = {config.name: config.openapi_file(catalog.folder) for config in configs}
        naming_it = [name for name, file in files.items() if file and file.resolve() == source.resolve()]
        return naming_it or list(files)
    documents = {config.openapi for config in configs if config.openapi}
    if not documents:
        raise click.UsageError("name the document with --from FILE, or set `openapi` on the http executor.")
    if len(documents) > 1:
        raise click.UsageError("the executors name different documents. Choose one with --from FILE.")
    return [config.name for config in configs if config.openapi]
