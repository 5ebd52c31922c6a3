"""Joins each executor in catalog.yml to its class, and reads the keys that only this class knows.

Those are the executor's "own keys", such as `url` for `http`: the fields of the class's `Settings` dataclass.
"""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct
from msgspec import inspect as mi

from refusals.catalog import variables
from refusals.catalog.executor_config import OWN_KEYS, ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.catalog.reader import Reader, keys_of, type_info
from refusals.executors.base import Executor
from refusals.executors.registry import find_executor
from refusals.model.diagnostics import Finding, Problem, error
from refusals.model.keys import declared_keys
from refusals.model.roles import Roles
from refusals.run.scope import Scope

_COMMON_KEYS = [declared.name for declared in declared_keys(ExecutorConfig)]


class Binding(Struct, frozen=True):
    """One executor of a catalog: its keys in catalog.yml, and the class that `uses` names."""

    config: ExecutorConfig
    executor_class: type[Executor]
    # Checked, with their variables still in them.
    own_keys: dict[str, Any]
    module_paths: tuple[str, ...]

    @property
    def has_roles(self) -> bool:
        """Whether its class takes our `roles`. A custom executor may mean something else by that key."""
        field = _own_fields(self.executor_class).get("roles")
        return field is not None and field.type == type_info(Roles)

    @property
    def roles(self) -> dict[str, Any]:
        """Each role's name and keys, with their variables still in them."""
        if not self.own_keys.get("roles") or not self.has_roles:
            return {}
        return dict(self.own_keys["roles"])

    def filled_keys(self, scope: Scope) -> dict[str, Any]:
        """Return the own keys with their variables filled in. Raises `Problem`.

        A key, or an item of a mapping, that needs a value which `setup` has not saved yet is left out. That is how a
        login is sent without the header that will carry its token.
        """
        not_saved_yet = self.config.saves - scope.saved.keys()

        def is_ready(value: Any) -> bool:
            return not_saved_yet.isdisjoint(variables.references(value))

        fields = _own_fields(self.executor_class)
        filled = {}
        for key, value in self.own_keys.items():
            if key == "roles" and self.has_roles:
                filled[key] = self._filled_roles(scope)
                continue
            if isinstance(value, dict):
                value = {name: item for name, item in value.items() if is_ready(item)}
            if is_ready(value):
                filled[key] = scope.fill(value, self.config.where.at(key), typed=_takes_any_value(fields[key].type))
        return filled

    def _filled_roles(self, scope: Scope) -> dict[str, Any]:
        """A role with a variable that has no value is left out whole. The session reports that where it is used."""
        filled = {}
        for name, keys in self.roles.items():
            with contextlib.suppress(Problem):
                filled[name] = scope.fill(keys, self.config.where.at("roles"))
        return filled

    def to_settings(self, filled_keys: dict[str, Any]) -> Any:
        """Make the class's `Settings` from the result of `filled_keys`. Raises `Problem`."""
        try:
            # msgspec takes only a plain float, and not one that keeps its digits.
            keys = msgspec.to_builtins(filled_keys, enc_hook=float)
            return msgspec.convert(keys, self.executor_class.Settings, strict=False)
        except msgspec.ValidationError as failure:
            message = f"with its variables filled in, the executor's keys are not valid: {failure}"
            fix = "correct the key or its variable."
            raise Problem(error("invalid_value", self.config.where, message, fix)) from None


def module_paths(catalog: CatalogModel) -> tuple[str, ...]:
    """Return the folders of the working copy, in which a Python target or a custom executor is looked for first."""
    folders = [catalog.folder, catalog.folder.parent]
    source_folders = [folder / "src" for folder in folders if os.path.isdir(folder / "src")]
    return tuple(dict.fromkeys(map(str, folders + source_folders)))


def bind(catalog: CatalogModel) -> tuple[dict[str, Binding], list[Finding]]:
    """Return a binding for each executor whose class is found, and all that is wrong with the executors."""
    bindings: dict[str, Binding] = {}
    findings: list[Finding] = []
    folders = module_paths(catalog)
    for name, config in catalog.settings.executors.items():
        if not config.uses:
            # The loader has reported that already.
            continue
        try:
            executor_class = find_executor(config.uses, folders, config.where.at("uses"))
            _check_settings_class(config, executor_class)
        except Problem as problem:
            findings += problem.findings
            continue
        own_keys, key_findings = _read_own_keys(config, executor_class)
        bindings[name] = Binding(config, executor_class, own_keys, folders)
        # A key in the wrong place would also be reported as missing.
        findings += list(_check_shared_names(config, executor_class)) or key_findings
    return bindings, findings


def _settings_info(executor_class: type[Executor]) -> mi.DataclassType:
    info = type_info(executor_class.Settings)
    assert isinstance(info, mi.DataclassType)
    return info


def _own_fields(executor_class: type[Executor]) -> dict[str, mi.Field]:
    return keys_of(_settings_info(executor_class))


def _check_settings_class(config: ExecutorConfig, executor_class: type[Executor]) -> None:
    try:
        usable = isinstance(type_info(executor_class.Settings), mi.DataclassType)
    except (TypeError, NameError):
        usable = False
    if not usable:
        message = f"{executor_class.__name__}.Settings cannot be read as keys"
        fix = "make it a dataclass whose fields have JSON types."
        raise Problem(error("unknown_executor", config.where.at("uses"), message, fix))


def _check_shared_names(config: ExecutorConfig, executor_class: type[Executor]) -> Iterator[Finding]:
    """Report a common key that was probably meant for the class's field of the same name."""
    for key in _own_fields(executor_class):
        if key in _COMMON_KEYS and key in config.where.keys and key not in config.own:
            message = f"`{key}` is a key of all executors, and {executor_class.__name__} has a key of that name too"
            fix = f"write the one for {executor_class.__name__} as `{OWN_KEYS}: {{{key}: …}}`. Recordings stay current."
            yield error("conflicting_keys", config.where.at(key), message, fix)


def _read_own_keys(config: ExecutorConfig, executor_class: type[Executor]) -> tuple[dict[str, Any], list[Finding]]:
    reader = Reader(config.where.file or "", config.where.text, deferred=True)
    # Passed on so that a misspelt common key is offered as a correction too.
    taken = {*config.where.keys, *_own_fields(executor_class)}
    unwritten = [key for key in _COMMON_KEYS if key not in taken]
    noun = f"the {config.uses} executor"
    own_keys = reader.record(config.own_nodes, _settings_info(executor_class), also=unwritten, noun=noun)
    findings = reader.findings
    options = {key: _options_of(field) for key, field in _own_fields(executor_class).items()}

    alternatives = [key for key in options if "one_of" in options[key]]
    chosen = [key for key in alternatives if own_keys.get(key) is not None]
    if len(chosen) > 1:
        message = f"an executor has both `{chosen[0]}` and `{chosen[1]}`"
        findings.append(error("conflicting_keys", config.where.at(chosen[1]), message, "keep one."))
    if alternatives and not chosen and not findings:
        names = " or ".join(f"`{key}`" for key in alternatives)
        fix = "add the one that says where the tool is."
        findings.append(error("missing_key", config.where, f"{noun} needs {names}", fix))

    for key in options:
        if options[key].get("check") == "command" and own_keys.get(key) and not findings:
            own_keys[key] = variables.split_command(own_keys[key])
    return own_keys, findings


def _options_of(field: mi.Field) -> dict[str, Any]:
    """Return what the field's `keys.key()` declares."""
    if isinstance(field.type, mi.Metadata):
        return field.type.extra or {}
    return {}


def _takes_any_value(info: mi.Type) -> bool:
    """Tell whether the type is or contains `Any`. Only there can a variable keep its JSON type."""
    if isinstance(info, mi.AnyType):
        return True
    inner_types = list(getattr(info, "types", ()))
    for attribute in ("type", "item_type", "value_type"):
        if hasattr(info, attribute):
            inner_types.append(getattr(info, attribute))
    return any(_takes_any_value(inner) for inner in inner_types)
