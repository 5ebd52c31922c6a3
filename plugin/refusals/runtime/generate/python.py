"""Writes a catalog as a Python module."""

from collections.abc import Mapping, Sequence
from importlib.resources import files

from refusals.catalog.model import CatalogModel
from refusals.model.diagnostics import Problem, error
from refusals.runtime.generate import names
from refusals.runtime.generate.contents import (
    NOT_IN_GUIDE,
    EntryValue,
    Function,
    bracketed,
    functions_of,
    guide_text,
    is_short,
    one_line,
    string,
)
from refusals.runtime.generate.module_file import first_line

_INDENT = "    "
_DOCSTRING = '"""A function for each refusal in the catalog, the `Refused` error that they return, and `guide`."""'


def module_text(catalog: CatalogModel) -> str:
    """Return the source of the module. Raises `Problem` if two names become one identifier."""
    functions = functions_of(catalog, names.python_function)
    guide = guide_text(catalog)
    ids = [f"{string(word)}: {_literal(found)}" for word, found in guide.ids.items()]
    pages = [f"{string(address)}: {_long_string(text)}" for address, text in guide.pages.items()]
    # A formatter or a linter that changed the file would make it out of date.
    header = f"# {first_line('python')}\n# fmt: off\n# ruff: noqa\n"
    blocks = [
        f"{header}{_DOCSTRING}\n\n{_copied_part('refused.py')}",
        _copied_part("runtime/generate/fixed/python.py"),
        "# What follows comes from the catalog.",
        *map(_function, functions),
        f"_NOT_IN_GUIDE = {_form(NOT_IN_GUIDE)}",
        bracketed("_IDS: dict[str, tuple[str, ...]] = {", ids, "}", _INDENT),
        bracketed("_PAGES: dict[str, str] = {", pages, "}", _INDENT),
    ]
    return "\n\n\n".join(blocks) + "\n"


def _copied_part(path: str) -> str:
    """Return what stands between the two marks in one of our own source files."""
    source = files("refusals").joinpath(path).read_text(encoding="utf-8")
    after_start = source.partition("# Start of what is copied.")[2]
    return after_start.partition("# End of what is copied.")[0].strip()


def _function(function: Function) -> str:
    parameters = _parameters(function)
    values = [f"{string(name)}: {parameter}" for name, parameter in parameters.items()]
    form = _form({"id": function.form.id} | function.entry_values)
    arguments = [form, _joined("{", values, "}")]
    body = _docstring(function, parameters) + "\n" + bracketed("return Refused(", arguments, ")", _INDENT)
    body_lines = [f"{_INDENT}{line}".rstrip() for line in body.split("\n")]
    return "\n".join([_signature(function, parameters), *body_lines])


def _parameters(function: Function) -> dict[str, str]:
    """Map the name of each value to its keyword argument."""
    name_of: dict[str, str] = {}
    for name in function.form.required_values + function.form.optional_values:
        parameter = names.python_parameter(name)
        if parameter in name_of:
            message = f'"{name_of[parameter]}" and "{name}" would both be the argument "{parameter}" of {function.name}'
            where = function.entry.where.at("fields").find(name)
            raise Problem(error("name_collision", where, message, "rename one of the two values."))
        name_of[parameter] = name
    return {name: parameter for parameter, name in name_of.items()}


def _signature(function: Function, parameters: Mapping[str, str]) -> str:
    declared = [f"{parameters[name]}: object" for name in function.form.required_values]
    declared += [f"{parameters[name]}: object = _NOT_GIVEN" for name in function.form.optional_values]
    if declared:
        declared.insert(0, "*")
    return _joined(f"def {function.name}(", declared, ") -> Refused:")


def _docstring(function: Function, parameters: Mapping[str, str]) -> str:
    lines = [_docstring_line(function.entry.title)]
    if function.entry.fields:
        lines += ["", "Args:"]
        for name, description in function.entry.fields.items():
            lines.append(f"{_INDENT}{parameters[name]}: {_docstring_line(description)}")
        lines.append("")
    return '"""' + "\n".join(lines) + '"""'


def _docstring_line(text: str) -> str:
    return one_line(text).replace("\\", "\\\\").replace('"', '\\"')


def _form(values: Mapping[str, EntryValue]) -> str:
    return bracketed("_Entry(", [f"{key}={_literal(value)}" for key, value in values.items()], ")", _INDENT)


def _literal(value: EntryValue) -> str:
    if isinstance(value, str):
        return string(value)
    if isinstance(value, dict):
        return _joined("{", [f"{string(name)}: {_literal(item)}" for name, item in value.items()], "}")
    if isinstance(value, tuple) and len(value) == 1:
        return f"({string(value[0])},)"
    if isinstance(value, tuple):
        return _joined("(", [string(text) for text in value], ")")
    return str(value)


def _joined(opening: str, items: Sequence[str], closing: str) -> str:
    if is_short(items):
        return opening + ", ".join(items) + closing
    return bracketed(opening, items, closing, _INDENT)


def _long_string(text: str) -> str:
    """Write a literal for each line, so that a change to the catalog shows as a small diff."""
    *lines, last_line = text.split("\n")
    literals = [string(line + "\n") for line in lines] + [string(last_line)]
    return "\n".join(["(", *(_INDENT + literal for literal in literals), ")"])
