"""The codes in the source and the entries in own_catalog/ are the same set."""

import ast

import pytest

from refusals.catalog.loader import load_catalog
from refusals.cli.explain import OWN_CATALOG

PACKAGE = OWN_CATALOG.parent
MAKERS = ("error", "warning")


def codes_in(source):
    """The codes that a module can give. Raises `ValueError` where it could give one that this scan cannot read."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = {
        alias.asname or alias.name: alias.name
        for node in nodes
        if isinstance(node, ast.ImportFrom) and (node.module or "").endswith("diagnostics")
        for alias in node.names
    }
    calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
    codes = set()
    for node in nodes:
        name = imported.get(node.id) if isinstance(node, ast.Name) else None
        if isinstance(node, ast.Attribute) and ast.unparse(node.value).endswith("diagnostics"):
            name = node.attr
        if name == "Finding" and node in calls:
            raise ValueError(f"line {node.lineno}: make a Finding with error() or warning()")
        if name in MAKERS:
            match calls.get(node):
                case ast.Call(args=[ast.Constant(value=str(code)), *_]):
                    codes.add(code)
                case _:
                    raise ValueError(f"line {node.lineno}: call {name}() with its code as a literal first argument")
    return codes


@pytest.fixture(scope="module")
def in_source():
    found = {}
    for path in sorted(PACKAGE.rglob("*.py")):
        file = path.relative_to(PACKAGE).as_posix()
        try:
            found |= dict.fromkeys(codes_in(path.read_text("utf-8")), file)
        except ValueError as fault:
            pytest.fail(f"{file}, {fault}")
    return found


@pytest.fixture(scope="module")
def entries():
    catalog, findings = load_catalog(OWN_CATALOG)
    assert findings == []
    return catalog.refusals


def test_every_code_has_an_entry(in_source, entries):
    documented = {entry.code for entry in entries if not entry.retired}
    assert {code: file for code, file in in_source.items() if code not in documented} == {}


def test_every_entry_is_a_code_that_we_give(in_source, entries):
    assert [entry.path for entry in entries if entry.code not in in_source and not entry.retired] == []


def test_an_entry_is_named_by_its_code(entries):
    assert [entry.path for entry in entries if entry.name != entry.code] == []


def test_every_example_runs_our_command_wrongly_and_then_rightly(entries):
    for entry in (entry for entry in entries if not entry.retired):
        assert entry.examples, entry.path
        for example in entry.examples:
            assert not example.skip, entry.path
            assert not example.other_codes, entry.path
            assert example.before.run.startswith("refusals "), entry.path
            assert example.after[-1].run.split()[:2] == example.before.run.split()[:2], entry.path
            assert entry.contains or example.before.expect.contains, entry.path


@pytest.mark.parametrize(
    ("source", "codes"),
    [
        ("from refusals.model.diagnostics import error, warning\nerror('a', w)\nx = [warning('b', w)]", {"a", "b"}),
        ("def f():\n    from refusals.model.diagnostics import error as e\n    e('a')", {"a"}),
        ("from refusals import diagnostics\ndiagnostics.warning('a')", {"a"}),
        ("from refusals.model.diagnostics import Finding, error\nlog.error('no code')\nfound: Finding", set()),
    ],
)
def test_the_scan_finds_codes(source, codes):
    assert codes_in(source) == codes


@pytest.mark.parametrize(
    "use",
    ["error(code)", "error(f'no_{key}')", "error(code='a')", "(error if x else warning)('a')", "Finding(code='a')"],
)
def test_the_scan_fails_on_a_code_that_it_cannot_read(use):
    with pytest.raises(ValueError, match="line 2"):
        codes_in(f"from refusals.model.diagnostics import Finding, error, warning\n{use}")
