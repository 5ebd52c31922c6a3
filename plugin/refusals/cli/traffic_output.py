"""What `refusals import` does and prints for a HAR file."""

import sys
from pathlib import Path

from refusals.authoring.drafts.draft import Draft
from refusals.authoring.importing.traffic.run import TrafficImport, import_traffic
from refusals.catalog.executor_config import disposable_fix
from refusals.catalog.user_files import shown_path
from refusals.cli.output import WARNINGS_SHOWN, counted, echo, hide_secrets_of, print_findings
from refusals.model.diagnostics import Problem, has_errors, visible
from refusals.run.preflight import load_checked

_ORIGINS_SHOWN = 3


def import_har_file(file: Path, folder: Path, dry_run: bool) -> None:
    """Import the file, and write or print each entry as soon as it is ready. Raises `Problem`."""
    catalog, findings = load_checked(folder)
    redactor = hide_secrets_of(catalog)
    if has_errors(findings):
        raise Problem(*findings)
    # While a server runs, `sys.stdout` is the standard error.
    output = sys.stdout

    def keep(draft: Draft) -> None:
        path = visible(shown_path(catalog.folder / draft.entry.path))
        if dry_run:
            echo(f"--- # {path}\n{draft.gated_text(catalog, redactor)}", file=output, nl=False)
            return
        draft.write(catalog, redactor)
        verb = "finished" if draft.replaces_a_file else "wrote"
        state = "a draft" if draft.entry.skip else "verified"
        echo(f"{verb} {path} ({state})", file=output)

    result = import_traffic(catalog, file, redactor, keep)
    print_findings(result.warnings[:WARNINGS_SHOWN], err=True)
    # In a dry run, the standard output is YAML and nothing else.
    if result.left_out:
        requests = counted(len(result.left_out), "request")
        fix = f"{disposable_fix([result.executor])}, delete their drafts and import again"
        echo(visible(f"Left out {requests} that may change data: {fix}."), err=dry_run)
    echo(visible(_summary(result, dry_run)), err=dry_run)


def _summary(result: TrafficImport, dry_run: bool) -> str:
    sentences = [f"Read {counted(result.requests, 'request')} to {result.origin}."]
    if result.other_origins:
        origins = ", ".join(list(result.other_origins)[:_ORIGINS_SHOWN])
        if len(result.other_origins) > _ORIGINS_SHOWN:
            origins += " and others"
        sentences.append(f"Left out {sum(result.other_origins.values()):,} to {origins}.")
    verb = "Would write" if dry_run else "Wrote"
    verified = counted(result.verified, "verified entry", "verified entries")
    sentences.append(f"{verb} {verified} and {counted(result.drafted, 'draft')}.")
    if result.already_present:
        sentences.append(f"The catalog already has {result.already_present:,}.")
    if len(result.warnings) > WARNINGS_SHOWN:
        sentences.append(f"The first {WARNINGS_SHOWN} of {len(result.warnings):,} warnings are shown.")
    return " ".join(sentences)
