"""The checks that need an executor's class but no call: of the kinds of step, roles, secrets' names and uploads.

`load_checked` makes them all when a catalog is loaded. A session calls `require_role` and `require_sendable` again for
each step, because a variable or an earlier step may change what it sends.
"""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel, Example
from refusals.catalog.values import is_safe_path
from refusals.model import limits, uploads
from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, Location, Problem, error, in_order, suggest_choice
from refusals.run.bindings import Binding, bind
from refusals.run.scope import Scope

_IN_SANDBOX = "${tmp}/"
_WHERE_FILES_LIE = "write it with `files`, or keep it in the catalog's folder and name it as ${catalog}/NAME."


def load_checked(folder: str | Path) -> tuple[CatalogModel, list[Finding]]:
    """Load a catalog and check all that can be checked without running it. Raises `NoCatalog`."""
    catalog, findings = load_catalog(folder)
    bindings, binding_findings = bind(catalog)
    findings += binding_findings
    catalog = catalog.with_executors(binding.config for binding in bindings.values())
    for name, binding in bindings.items():
        examples = _examples_on(catalog, name)
        findings += _check_step_kinds(binding, binding.config.steps)
        for example in examples:
            findings += _check_step_kinds(binding, example.steps)
        findings += _check_roles(binding, examples)
        findings += _check_cookies(binding)
        findings += _check_openapi_file(binding.config, catalog.folder)
        findings += _check_secret_names(catalog, binding.config, examples)
    findings += _check_upload_paths(_all_steps(catalog), catalog.folder)
    return catalog, in_order(findings)


def _examples_on(catalog: CatalogModel, executor: str) -> list[Example]:
    examples = []
    for entry in (*catalog.entries.values(), *catalog.invalid_entries):
        examples += [example for example in entry.examples if executor in example.executor]
    return examples


def _all_steps(catalog: CatalogModel) -> Iterator[Step]:
    for config in catalog.settings.executors.values():
        yield from config.steps
    for entry in (*catalog.entries.values(), *catalog.invalid_entries):
        for example in entry.examples:
            # A skipped example may name a file that only its reader has.
            if not example.skip:
                yield from example.steps


def _check_cookies(binding: Binding) -> Iterator[Finding]:
    """Report an executor whose jar would never be used."""
    if not (binding.config.is_http_api and binding.config.keeps_cookies):
        return
    if any(name.lower() == "cookie" for name in binding.config.credentials.headers):
        message = "a call with a Cookie header does not use the jar, and the executor's `headers` give every call one"
        fix = "remove the header, or move it to a role."
        yield error("conflicting_keys", binding.config.where.at("cookies"), message, fix)


def _check_openapi_file(config: ExecutorConfig, folder: Path) -> Iterator[Finding]:
    file = config.openapi_file(folder)
    if file is None:
        return
    if not os.path.isfile(file):
        fix = "name a file from the catalog's folder, such as ../openapi.yml, or a path on the server: /openapi.json."
        yield error("unreadable_file", config.where.at("openapi"), f'there is no file "{config.openapi}"', fix)
        return
    from refusals.formats.openapi import read_document  # Most catalogs have no document.

    try:
        read_document(file)
    except Problem as problem:
        yield from problem.findings


def _check_step_kinds(binding: Binding, steps: Iterable[Step]) -> Iterator[Finding]:
    """Report the first step that the executor cannot send. The later ones usually have the same cause."""
    config = binding.config
    legal_kinds = list(dict.fromkeys((*binding.executor_class.steps, "run")))
    for step in steps:
        if step.kind is None or step.kind in legal_kinds:
            continue
        # A step with two kinds has an error of its own, but the `request` beside a `graphql` is not the whole call.
        if not step.graphql and any(getattr(step, kind) is not None for kind in legal_kinds):
            continue
        message = f'the executor "{config.name}" uses {config.uses}, which takes no `{step.kind}` step'
        kinds = " or ".join(f"`{kind}`" for kind in legal_kinds)
        fix = f"write the step with {kinds}, or name another `executor`."
        yield error("unfit_step", step.where.at(step.kind), message, fix)
        return


def _check_secret_names(catalog: CatalogModel, config: ExecutorConfig, examples: list[Example]) -> Iterator[Finding]:
    """Report each name in `secrets` that is no variable. A misspelt one would leave the real secret visible."""
    if not config.secrets:
        return
    steps = list(config.steps)
    for fixture in catalog.settings.fixtures.values():
        steps += fixture.setup
    for example in examples:
        steps += example.steps
    saved: set[str] = set()
    for step in steps:
        saved.update(step.save)
    environment_names = set(config.env)
    for service in config.services:
        environment_names.update(service.env)
    for name in config.secrets:
        is_from_environment = name in environment_names or name.startswith("env.") or name.isupper()
        if name not in saved and not is_from_environment:
            fix = suggest_choice(name, sorted(saved), "saved variables") + " Name an environment variable as env.NAME."
            where = config.where.at("secrets").find(name)
            yield error("unknown_variable", where, f'no step saves the secret "{name}"', fix)


def _check_roles(binding: Binding, examples: Iterable[Example]) -> Iterator[Finding]:
    """Check the executor's roles, and their use in its own steps and in the examples that run on it."""
    config = binding.config
    if config.speaks_over_stdio:
        for key in ("roles", "basic_auth"):
            if binding.own_keys.get(key):
                message = f"`{key}` needs HTTP, and this MCP server speaks over stdio"
                fix = f"remove `{key}`, or reach the server with `start` and `url`."
                yield error("conflicting_keys", config.where.at(key), message, fix)
    elif binding.has_roles:
        yield from _check_one_authorization(binding.own_keys, config.where.at("basic_auth"))
        for name, keys in binding.roles.items():
            yield from _check_one_authorization(keys or {}, config.where.at("roles").find(name))
    # What is saved by the time of its other steps depends on the example, so only `verify` can tell.
    yield from _check_variables_are_saved(binding, config.setup, set())
    yield from _check_steps(binding, config.steps)
    for example in examples:
        yield from _check_steps(binding, example.steps)
        yield from _check_variables_are_saved(binding, example.steps, config.saves)


def require_role(binding: Binding, scope: Scope, step: Step) -> None:
    """Raise `Problem` unless the step's role exists, and each of its variables has a value."""
    if step.role is None:
        return
    if step.role not in binding.roles:
        raise Problem(_unknown_role(binding, step))
    keys = binding.roles[step.role]
    for reference in variables.references(keys):
        if _must_be_saved(reference) and reference not in scope.saved:
            raise Problem(error("unset_variable", step.where.at("as"), *_unsaved_variable(step, reference)))
    # This reports an environment variable that is not set.
    scope.fill(keys, binding.config.where.at("roles"))


def _must_be_saved(reference: str) -> bool:
    return not variables.is_predefined(reference)


def _check_steps(binding: Binding, steps: Iterable[Step]) -> Iterator[Finding]:
    for step in steps:
        if step.basic_auth:
            keys = {"basic_auth": step.basic_auth, "headers": step.headers}
            yield from _check_one_authorization(keys, step.where.at("basic_auth"))
        if step.role is not None and step.role not in binding.roles:
            yield _unknown_role(binding, step)


def _unknown_role(binding: Binding, step: Step) -> Finding:
    if binding.roles:
        fix = suggest_choice(step.role or "", binding.roles, "roles")
    elif binding.has_roles and not binding.config.speaks_over_stdio:
        fix = f"add it to the executor: `roles: {{{step.role}: {{headers: {{...}}}}}}`."
    else:
        fix = "remove `as`. Only an executor that speaks HTTP has `roles`."
    message = f'the executor "{binding.config.name}" has no role "{step.role}"'
    return error("invalid_value", step.where.at("as"), message, fix)


def _unsaved_variable(step: Step, reference: str) -> tuple[str, str]:
    """Return the message and the fix for a step whose role needs a variable that has no value yet."""
    message = f'the role "{step.role}" needs {variables.as_written(reference)}, which no earlier step has saved'
    return message, "`save` it in an earlier step, or name the fixture that saves it in `given`."


def _check_variables_are_saved(binding: Binding, steps: Iterable[Step], saved: set[str]) -> Iterator[Finding]:
    known = set(saved)
    for step in steps:
        for reference in variables.references(binding.roles.get(step.role or "")):
            if _must_be_saved(reference) and reference not in known:
                yield error("unknown_variable", step.where.at("as"), *_unsaved_variable(step, reference))
        known.update(step.save)


def _check_one_authorization(keys: Mapping[str, Any], where: Location) -> Iterator[Finding]:
    header_names = [name.lower() for name in keys.get("headers", {})]
    if keys.get("basic_auth") and "authorization" in header_names:
        message = "`basic_auth` is an Authorization header, and the `headers` beside it have one too"
        yield error("conflicting_keys", where, message, "keep one.")


def _check_upload_paths(steps: Iterable[Step], catalog_folder: Path) -> Iterator[Finding]:
    """Report each path that leads outside, and each file of the catalog that cannot be sent."""
    for step in steps:
        for path in uploads.files_of(step):
            is_in_catalog = path.startswith(uploads.IN_CATALOG)
            relative = path.removeprefix(uploads.IN_CATALOG if is_in_catalog else _IN_SANDBOX)
            # An empty path has been reported by the reader.
            if path.strip() and "${" not in relative and not is_safe_path(relative):
                yield _outside(step, path)
            elif is_in_catalog and "${" not in relative:
                try:
                    _size_of(catalog_folder / relative, [catalog_folder], step, path)
                except Problem as problem:
                    yield from problem.findings


def require_sendable(step: Step, sandbox_folder: Path, catalog_folder: Path) -> None:
    """Raise `Problem` unless each file of a resolved step lies in one of the folders, and they are not too large."""
    total_size = 0
    for path in uploads.files_of(step):
        total_size += _size_of(sandbox_folder / path, [sandbox_folder, catalog_folder], step, path)
        if total_size > limits.UPLOAD_BYTES:
            raise Problem(_too_large(step, path))


def _size_of(file: Path, folders: Sequence[Path], step: Step, path: str) -> int:
    """Return the size of a file that may be sent, and raise `Problem` for any other. `path` is the step's text."""
    if "\0" in path:
        raise Problem(_outside(step, path))
    real_file = Path(os.path.realpath(file))
    if not any(real_file.is_relative_to(os.path.realpath(folder)) for folder in folders):
        raise Problem(_outside(step, path))
    try:
        status = file.stat()
    except OSError as failure:
        raise Problem(_unreadable(step, path, failure.strerror or "it cannot be read")) from None
    # Reading a pipe would never end.
    if not stat.S_ISREG(status.st_mode):
        raise Problem(_unreadable(step, path, "it is not a regular file"))
    if status.st_size > limits.UPLOAD_BYTES:
        raise Problem(_too_large(step, path))
    return status.st_size


def _outside(step: Step, path: str) -> Finding:
    message = f"\"{path}\" is not a file inside the example's folder or the catalog's"
    fix = f"{_WHERE_FILES_LIE} Use forward slashes, no `..`, and no symbolic link that leads out."
    return error("unsafe_path", _place(step, path), message, fix)


def _unreadable(step: Step, path: str, reason: str) -> Finding:
    return error("invalid_value", _place(step, path), f'"{path}" cannot be sent: {reason}', _WHERE_FILES_LIE)


def _too_large(step: Step, path: str) -> Finding:
    message = f'with "{path}", this step would send more than {limits.UPLOAD_BYTES // limits.MIB} MiB of files'
    fix = "send a smaller file. To show a limit of the tool, configure a lower one for its examples."
    return error("limit_exceeded", _place(step, path), message, fix)


def _place(step: Step, path: str) -> Location:
    key = "multipart" if step.body_file is None else "body_file"
    return step.where.at(key).find(path)
