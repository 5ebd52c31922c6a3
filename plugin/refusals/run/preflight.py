"""Loads a catalog, and makes the checks that need its executors' classes but no call."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel, Example
from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, error, in_order, suggest_choice
from refusals.run.bindings import Binding, bind
from refusals.run.role_checks import check_roles
from refusals.run.upload_checks import check_written_paths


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
        findings += check_roles(binding, examples)
        findings += _check_cookies(binding)
        findings += _check_secret_names(catalog, binding.config, examples)
    findings += check_written_paths(_all_steps(catalog), catalog.folder)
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


def _check_step_kinds(binding: Binding, steps: Iterable[Step]) -> Iterator[Finding]:
    """Report the first step that the executor cannot send. The later ones usually have the same cause."""
    config = binding.config
    legal_kinds = list(dict.fromkeys((*binding.executor_class.steps, "run")))
    for step in steps:
        if step.kind is None or any(getattr(step, kind) is not None for kind in legal_kinds):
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
