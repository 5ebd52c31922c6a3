"""Looks for names in the methods that a project has added to REST framework's classes.

REST framework has no way to declare that code reads an argument. If the code could, we must not call it unknown.
"""

import inspect
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

# We know what the classes of these packages read.
_KNOWN_PACKAGES = ("builtins", "django", "django_filters", "rest_framework")


def own_code_uses(kind: type, names: set[str]) -> bool:
    """Tell whether a class defines or uses one of these names, outside the frameworks' own code."""
    return not names.isdisjoint(_names_in_own_code(kind))


@lru_cache(maxsize=1024)
def _names_in_own_code(kind: type) -> frozenset[str]:
    """Return the names of a class's own methods, and of the variables and attributes that they use."""
    names: set[str] = set()
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] in _KNOWN_PACKAGES:
            continue
        for name, member in vars(base).items():
            function = _function_in(member)
            if inspect.isfunction(function):
                names.add(name)
                names.update(_names_in(function.__code__))
    return frozenset(names)


def _function_in(member: object) -> object:
    """Look inside a property, a cached property or a decorator."""
    if isinstance(member, property):
        return member.fget
    if type(member).__name__ == "cached_property":
        return vars(member).get("real_func") or vars(member).get("func")
    if inspect.isfunction(member) or isinstance(member, staticmethod | classmethod):
        return inspect.unwrap(member)  # type: ignore[arg-type]
    return None


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    yield from code.co_varnames
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
        elif isinstance(constant, str):
            # As in `getattr(self, "request")`.
            yield constant
