"""Finds the rules of a JSON Schema that a value breaks, and skips a rule that cannot be evaluated."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from refusals.util.json_schemas import Schema, schemas_of_member, usable_part, well_formed_part
from refusals.util.json_values import to_text

# A value can break these by matching a schema inside them, which a skipped keyword makes more likely.
_FAIL_ON_A_MATCH = ("not", "if", "oneOf", "contains")
_REASONS = {
    "type": "must be of type {}",
    "enum": "must be one of {}",
    "const": "must be {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "pattern": "must match {}",
    "anyOf": "has none of the allowed forms",
    "oneOf": "must have exactly one of the allowed forms",
}


class Violation(NamedTuple):
    """A rule that a value breaks, at a path such as `options.notify`. The path of the whole value is empty."""

    path: str
    reason: str


def path_of(parts: Iterable[str | int]) -> str:
    """Write the names and positions that lead into a value as `rows[0].title`."""
    path = ""
    for part in parts:
        if isinstance(part, int):
            path += f"[{part}]"
        else:
            path += f".{part}" if path else part
    return path


def violations(value: Any, schema: Schema) -> list[Violation]:
    """Return the rules that a value breaks, of those that can be evaluated. Needs the [mcp] extra."""
    found = []
    for failure in map(_best_match, _failures(value, schema)):
        if failure.validator == "required":
            missing = [name for name in failure.validator_value if name not in failure.instance]
            found += [Violation(path_of([*failure.absolute_path, name]), "is required") for name in missing]
        elif failure.validator == "additionalProperties":
            unknown = [name for name in failure.instance if not schemas_of_member(usable_part(failure.schema), name)]
            found += [Violation(path_of([*failure.absolute_path, name]), "is not allowed") for name in unknown]
        else:
            found.append(Violation(path_of(failure.absolute_path), _reason(failure.validator, failure.validator_value)))
    return list(dict.fromkeys(found))


def _failures(value: Any, schema: Schema) -> list[Any]:
    """Return the validator's errors."""
    from jsonschema import validators
    from referencing import Registry

    schema = well_formed_part(schema)
    kind = validators.validator_for(schema, default=validators.Draft202012Validator)
    # At a `$ref` to the root, this keyword would bring back the validator that skips nothing.
    schema.pop("$schema", None)
    try:
        # With an empty registry, a `$ref` to another document is not fetched.
        return list(kind(schema, registry=Registry()).iter_errors(value))
    except Exception:
        # A keyword that cannot be evaluated can make the validator raise almost anything.
        skipper = _Skipper()
        checks = {keyword: partial(skipper.errors, keyword, check) for keyword, check in kind.VALIDATORS.items()}
        tolerant = validators.extend(kind, checks)  # type: ignore[no-untyped-call]
        return list(tolerant(schema, registry=Registry()).iter_errors(value))


class _Skipper:
    """Runs a validator's check of a keyword, and skips one that raises."""

    def __init__(self) -> None:
        self._skipped = 0

    def errors(self, keyword: str, check: Any, validator: Any, rule: Any, value: Any, schema: Schema) -> list[Any]:
        """Return the errors that hold whatever the skipped keywords would say."""
        rules = [rule]
        if keyword in ("properties", "patternProperties") and isinstance(rule, dict):
            rules = [{name: inner} for name, inner in rule.items()]
        errors: list[Any] = []
        for one_rule in rules:
            skipped_before = self._skipped
            try:
                found = list(check(validator, one_rule, value, schema) or ())
                if keyword == "if":
                    # Only the condition matters, and not what was skipped in `then` or `else`.
                    skipped_before = self._skipped
                    validator.evolve(schema=one_rule).is_valid(value)
            except Exception:
                self._skipped += 1
                continue
            if self._skipped > skipped_before and keyword in _FAIL_ON_A_MATCH:
                # An error with a context says that no alternative matched, which a skipped keyword cannot cause.
                found = [error for error in found if keyword == "oneOf" and error.context]
            errors += found
        return errors


def _best_match(failure: Any) -> Any:
    """Look inside the alternatives of a failed `anyOf` or `oneOf` for the one that was meant."""
    from jsonschema.exceptions import best_match

    try:
        return best_match([failure])
    except Exception:
        # It reads the `type` of each alternative, which may be malformed.
        return failure


def _reason(keyword: str | None, rule: Any) -> str:
    """Say which rule is broken. The validator's own message would repeat the value, which may be a secret."""
    if keyword in _REASONS:
        return _REASONS[keyword].format(to_text(rule))
    return f"breaks the schema's rule `{keyword or 'false'}`"
