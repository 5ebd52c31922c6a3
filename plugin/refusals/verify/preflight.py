"""Joins a catalog to its executors' classes, and checks what only those classes know."""

import dataclasses
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec import inspect as mi

from refusals import redaction
from refusals.calls import Step
from refusals.catalog import variables
from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel, ExecutorConfig
from refusals.catalog.reader import Reader, keys_of, type_info
from refusals.catalog.yaml_nodes import Node
from refusals.diagnostics import Finding, Problem, choose, error, in_order
from refusals.executors.base import Executor
from refusals.executors.registry import find_executor


class Binding(Struct, frozen=True):
    """An executor of the catalog. `own` is its own keys, checked, with their variables still in them."""

    config: ExecutorConfig
    kind: type[Executor]
    own: dict[str, Any]


def load_checked(folder: str | Path) -> tuple[CatalogModel, list[Finding]]:
    """Loads a catalog and checks all that can be checked without a call. Raises `NoCatalog`."""
    catalog, findings = load_catalog(folder)
    bindings, faults = bind(catalog)
    findings += faults
    entries = (*catalog.entries.values(), *catalog.faulty)
    examples = [example for entry in entries for example in entry.examples]
    for name, binding in bindings.items():
        theirs = [example for example in examples if name in example.executor]
        steps = [*binding.config.steps, *(step for example in theirs for step in example.steps)]
        for together in (binding.config.steps, *(example.steps for example in theirs)):
            findings += islice(_unfit_steps(binding, together), 1)
        findings += _unknown_secrets(binding.config, steps)
    if findings:
        findings = list(map(redaction.for_catalog(catalog).finding, findings))
    return catalog, in_order(findings)


def module_paths(catalog: CatalogModel) -> tuple[str, ...]:
    return str(catalog.folder), str(catalog.folder.parent)


def bind(catalog: CatalogModel) -> tuple[dict[str, Binding], list[Finding]]:
    bindings: dict[str, Binding] = {}
    findings: list[Finding] = []
    for name, config in catalog.settings.executors.items():
        if not config.uses:
            continue
        try:
            kind = find_executor(config.uses, module_paths(catalog), config.where.at("uses"))
            own, faults = _own_keys(config, kind)
        except Problem as problem:
            findings += problem.findings
        else:
            bindings[name] = Binding(config, kind, own)
            findings += faults
    return bindings, findings


def _own_keys(config: ExecutorConfig, kind: type[Executor]) -> tuple[dict[str, Any], list[Finding]]:
    common = type_info(ExecutorConfig)
    assert isinstance(common, mi.StructType)
    try:
        info = type_info(kind.Settings) if dataclasses.is_dataclass(kind.Settings) else None
    except (TypeError, NameError):
        info = None
    if not isinstance(info, mi.DataclassType) or keys_of(info).keys() & keys_of(common).keys():
        message = f"{kind.__name__}.Settings cannot be read as keys"
        fix = "make it a dataclass whose fields have JSON types, and names other than those that all executors have."
        raise Problem(error("unknown_executor", config.where.at("uses"), message, fix))
    node: Node = config.own_nodes
    reader = Reader(config.where.file or "", config.where.text, deferred=True)
    unwritten = [key for key in keys_of(common) if key not in config.where.keys]
    own = reader.record(node, info, also=unwritten, noun=f"the {config.uses} executor")
    extras = {
        key: field.type.extra or {} for key, field in keys_of(info).items() if isinstance(field.type, mi.Metadata)
    }
    if choices := [key for key, extra in extras.items() if "one_of" in extra]:
        chosen = [key for key in choices if own.get(key) is not None]
        if not chosen and not reader.findings:
            message = f"the {config.uses} executor needs {' or '.join(f'`{key}`' for key in choices)}"
            reader.findings.append(
                error("missing_key", config.where, message, "add the one that says where the tool is.")
            )
        elif len(chosen) > 1:
            message = f"an executor has both `{chosen[0]}` and `{chosen[1]}`"
            reader.findings.append(error("conflicting_keys", config.where.at(chosen[1]), message, "keep one."))
    for key, extra in extras.items():
        if extra.get("check") == "command" and own.get(key) and not reader.findings:
            own[key] = variables.words(own[key])
    return own, reader.findings


def _unfit_steps(binding: Binding, steps: tuple[Step, ...]) -> Iterator[Finding]:
    legal = list(dict.fromkeys((*binding.kind.steps, "run")))
    for step in steps:
        if step.kind and not any(getattr(step, kind) is not None for kind in legal):
            message = (
                f'the executor "{binding.config.name}" uses {binding.config.uses}, which takes no `{step.kind}` step'
            )
            fix = f"write the step with {' or '.join(f'`{kind}`' for kind in legal)}, or name another `executor`."
            yield error("unfit_step", step.where.at(step.kind), message, fix)


def _unknown_secrets(config: ExecutorConfig, steps: list[Step]) -> Iterator[Finding]:
    """A misspelt name would leave the real one on show."""
    saved = {name for step in steps for name in step.save} if config.secrets else set()
    for name in config.secrets:
        if name not in saved and name not in config.env and not name.startswith("env.") and not name.isupper():
            fix = choose(name, sorted(saved), "saved variables") + " Name an environment variable as env.NAME."
            where = config.where.at("secrets").find(name)
            yield error("unknown_variable", where, f'no step saves the secret "{name}"', fix)
