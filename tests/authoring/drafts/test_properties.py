"""Properties that hold for any text: of the YAML, templates and names that drafts get, and of typed steps."""

import contextlib
import json

import yaml
from hypothesis import given
from hypothesis import strategies as st

from refusals.authoring.drafts.entry_text import entry_yaml
from refusals.authoring.drafts.message_templates import NamedValue, fits, make_template, merge_templates
from refusals.authoring.drafts.naming import name_for_code
from refusals.authoring.new.shorthand import read_step
from refusals.catalog import values, yaml_repair
from refusals.catalog.yaml_nodes import to_data
from refusals.model.diagnostics import NOWHERE, Problem
from refusals.redaction import Redactor


def joined(*pieces):
    """A strategy for text that is made of a few of these pieces."""
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


TEXT = st.text() | joined(
    *"#:-?,[]{}&*!|>'\"%@`~ \t\n\r\x85\u2028\ufeff\\", "<<", "NO", "null", "007", "1e3", "#1", "a"
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
WORDS = joined("ab", "a", "7", " ", " ", "'", "{", "}", "{x}", ": ", ".", "\n", "s3cret-s3cret")
SENTENCE_WORDS = st.sampled_from(["no", "tab", "'Q3',", "'Q4',", "(7)", "is"])
SENTENCES = st.lists(SENTENCE_WORDS, min_size=1, max_size=7).map(" ".join)


def nested(keys, leaves):
    """A strategy for JSON data with these keys and scalars."""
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


@given(WORDS.map(str.strip), st.lists(st.builds(NamedValue, TEXT, WORDS), max_size=3))
def test_a_template_fits_its_text_and_holds_no_secret(text, named):
    redactor = Redactor()
    redactor.hide("s3cret-s3cret", "[redacted]")
    template = make_template(text, named, redactor)
    assert fits(template, text)
    assert "s3cret" not in template


@given(SENTENCES, SENTENCES)
def test_a_merged_template_fits_both(first, second):
    merged = merge_templates(first, second)
    assert fits(merged, first)
    assert fits(merged, second)


@given(TEXT)
def test_a_name_made_from_any_code_is_legal(code):
    name = name_for_code(code)
    if name:
        assert list(values.check_name(name, NOWHERE)) == []


@given(st.sampled_from(["", "t ", "t(", "PUT /a ", "tool: "]), joined(*"{}[]()\"', :=", "a", "a=", "${x}"))
def test_any_typed_step_is_keys_or_a_diagnostic(start, rest):
    with contextlib.suppress(Problem):
        assert isinstance(read_step(start + rest, "--before", ["tool", "request"]), dict)
