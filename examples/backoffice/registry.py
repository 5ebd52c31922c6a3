"""The list of tools: for each, who may call it, its HTTP route and the arguments that it takes."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import msgspec

from .words import refuse

ROLES = ("manager", "editor", "clerk", "support")

# The upper bound keeps a number within what SQLite and `datetime` can hold.
Count = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
Text = Annotated[str, msgspec.Meta(min_length=1)]

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Tool:
    """`function` takes a `Desk` and then the arguments in `signature`."""

    function: Callable[..., Any]
    signature: inspect.Signature
    route: str
    roles: tuple[str, ...]

    def checked(self, arguments: Mapping[str, Any], from_url: bool = False) -> dict[str, Any]:
        """The arguments as their declared types. None is dropped in silence: that would teach a false schema."""
        parameters = self.signature.parameters
        for name in arguments:
            if name not in parameters:
                raise bad_argument(name, f"renamed or removed: the tool takes {', '.join(parameters) or 'none'}")
        checked = {}
        for name, parameter in parameters.items():
            if name in arguments:
                try:
                    checked[name] = msgspec.convert(arguments[name], parameter.annotation, strict=not from_url)
                except (msgspec.ValidationError, UnicodeError) as fault:
                    raise bad_argument(name, f"of its declared type ({fault})") from None
            elif parameter.default is parameter.empty:
                raise bad_argument(name, "given")
        return checked


TOOLS: dict[str, Tool] = {}


def tool(route: str, *roles: str) -> Callable[[Function], Function]:
    """Registers a tool for these roles. A manager may call every tool."""

    def register(function: Function) -> Function:
        signature = inspect.signature(function)
        arguments = signature.replace(parameters=list(signature.parameters.values())[1:])
        TOOLS[function.__name__] = Tool(function, arguments, route, ("manager", *roles))
        return function

    return register


def bad_argument(argument: str, expected: str) -> Exception:
    return refuse("bad_argument", argument=argument, expected=expected)
