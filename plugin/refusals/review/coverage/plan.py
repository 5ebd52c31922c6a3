"""Says where to search for a tool's codes, from the command's arguments or from catalog.yml, and runs the searches."""

import glob
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from refusals.catalog import variables
from refusals.catalog.model import CatalogModel
from refusals.model.diagnostics import Location, Problem, error
from refusals.review.coverage import known_calls, sources
from refusals.review.coverage.sources import CodeSearch
from refusals.run.api_documents import read_api_document
from refusals.run.process_state import sigterm_as_exit


class Plan(Struct, frozen=True, kw_only=True):
    """The sources of one comparison."""

    paths: Sequence[str] = ()
    regex: re.Pattern[str] | None = None
    commands: Sequence[Sequence[str]] = ()
    # Where the commands run.
    cwd: Path = Path()
    openapi_files: Sequence[Path] = ()
    # The executors whose `openapi` is read.
    executors: Sequence[str] = ()
    ignore: Mapping[str, Location] = {}


def plan_of_catalog(catalog: CatalogModel) -> Plan:
    """Return the sources that catalog.yml names, which may be none. Raises `Problem`."""
    search = catalog.settings.coverage
    paths = _filled(search.paths, catalog, search.where.at("paths"))
    commands = []
    if search.command:
        commands.append(_filled(variables.split_command(search.command), catalog, search.where.at("command")))
    return Plan(
        paths=[_from_folder(catalog.folder, path) for path in paths],
        regex=re.compile(search.regex, re.MULTILINE) if search.regex else None,
        commands=commands,
        cwd=catalog.folder,
        executors=[name for name, config in catalog.settings.executors.items() if config.openapi],
        ignore={pattern: search.where.at("ignore").find(pattern) for pattern in search.ignore},
    )


def _filled(texts: tuple[str, ...], catalog: CatalogModel, where: Location) -> list[str]:
    built_in = {"catalog": str(catalog.folder), "python": sys.executable}

    def lookup(reference: str) -> str:
        return built_in.get(reference) or variables.from_env(reference, os.environ)

    try:
        return list(variables.fill(texts, lookup, typed=False))
    except variables.Unset as unset:
        message = f"{variables.as_written(unset.args[0])} has no value here"
        fix = "use ${catalog}, ${python}, or an environment variable that is set or has a default."
        raise Problem(error("invalid_value", where, message, fix)) from None


def _from_folder(folder: Path, path: str) -> str:
    """The folder's own name is never a glob."""
    if (folder / path).exists():
        return os.path.normpath(folder / path)
    return os.path.normpath(os.path.join(glob.escape(str(folder)), path))


def run_searches(plan: Plan, catalog: CatalogModel) -> Iterator[CodeSearch]:
    """Search each source. Raises `Problem` if one fails, or if any but an executor's document has no code."""
    output_regex = plan.regex
    if plan.paths and plan.regex:
        yield sources.in_sources(plan.paths, plan.regex, catalog.folder)
        # The regex is written for the source files, and not for a command's output.
        output_regex = None
    elif plan.paths:
        yield known_calls.in_sources(plan.paths, catalog)
    for path in plan.openapi_files:
        yield sources.in_openapi(path)
    for executor in plan.executors:
        # It may be there only to name the operations, so it need not have a code.
        yield sources.in_document(read_api_document(catalog, executor))
    for argv in plan.commands:
        with sigterm_as_exit():
            search = sources.from_command(argv, output_regex, plan.cwd)
        yield search
