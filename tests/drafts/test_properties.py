import contextlib
import json
from pathlib import Path

import yaml
from hypothesis import given
from hypothesis import strategies as st

from refusals.catalog import values, yaml_repair
from refusals.catalog.yaml_nodes import to_data
from refusals.diagnostics import NOWHERE, Problem
from refusals.drafts import message_templates
from refusals.drafts.entry_yaml import entry_yaml
from refusals.drafts.naming import name_for_code
from refusals.drafts.shorthand import read_step
from refusals.formats.documents import Document
from refusals.formats.openapi import declared_errors
from refusals.redaction import Redactor


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


TEXT = st.text() | joined(
    *"#:-?,[]{}&*!|>'\"%@`~ \t\n\r\x85\u2028\ufeff\\", "<<", "NO", "null", "007", "1e3", "#1", "a"
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
WORDS = joined("ab", "a", "7", " ", " ", "'", "{", "}", "{x}", ": ", ".", "\n", "s3cret-s3cret")


def nested(keys, leaves):
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=10
    )


@given(TEXT, nested(TEXT, SCALARS))
def test_written_yaml_reads_back_exactly(title, args):
    keys = {"title": title, "before": {"tool": "t", "args": args}}
    text = entry_yaml(keys)
    node, findings = yaml_repair.parse(text, "x.yml")
    assert findings == []
    assert json.dumps(to_data(node)) == json.dumps(keys) == json.dumps(yaml.safe_load(text))


@given(WORDS.map(str.strip), st.lists(st.tuples(TEXT, WORDS), max_size=3))
def test_a_template_fits_its_text_and_holds_no_secret(text, named):
    redactor = Redactor()
    redactor.hide("s3cret-s3cret")
    template = message_templates.template_of(text, named, redactor)
    assert message_templates.fits(template, text)
    assert "s3cret" not in template


@given(
    *[st.lists(st.sampled_from(["no", "tab", "'Q3',", "'Q4',", "(7)", "is"]), min_size=1, max_size=7).map(" ".join)] * 2
)
def test_a_widened_template_fits_both(first, second):
    wide = message_templates.widened(first, second)
    assert message_templates.fits(wide, first)
    assert message_templates.fits(wide, second)


@given(TEXT)
def test_a_name_made_from_any_code_is_legal(code):
    assert not (name := name_for_code(code)) or not list(values.name(name, NOWHERE))


@given(st.sampled_from(["", "t ", "t(", "PUT /a ", "tool: "]), joined(*"{}[]()\"', :=", "a", "a=", "${x}"))
def test_any_typed_step_is_keys_or_a_diagnostic(lead, rest):
    with contextlib.suppress(Problem):
        assert isinstance(read_step(lead + rest, "--before", ["tool", "request"]), dict)


KEYS = st.sampled_from(
    ["$ref", "example", "examples", "value", "schema", "properties", "allOf", "code", "error", "enum"]
)


@given(nested(KEYS, SCALARS | st.sampled_from(["#", "#/paths", "#/x/0"])))
def test_any_error_response_is_walked(media):
    responses = {"400": {"content": {"application/json": media}}}
    text = json.dumps({"openapi": "3.1.0", "x": [media], "paths": {"/": {"get": {"responses": responses}}}})
    found = declared_errors(Document(Path("no-such-folder/api.json"), text))
    assert {error.status for error in found} == {400}
