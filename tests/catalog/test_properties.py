"""Seeded property tests of what we parse and match."""

import json
import re
import shlex
import subprocess

from hypothesis import assume, example, given
from hypothesis import strategies as st

from refusals.catalog import messages, variables
from refusals.catalog.entry_file import read_entry
from refusals.catalog.model import CatalogSettings
from refusals.catalog.yaml_nodes import to_data
from refusals.catalog.yaml_repair import parse
from refusals.model.diagnostics import as_text
from refusals.refused import fill
from refusals.util.yaml_io import read_scalar


def joined(*pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


_PRINTABLE = st.text(st.characters(codec="utf-8", categories=["L", "N", "P", "S", "Zs"]), max_size=12)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | _PRINTABLE,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_PRINTABLE, inner, max_size=3),
    max_leaves=8,
)


@given(_JSON)
def test_json_reads_as_itself(value):
    node, findings = parse(json.dumps({"v": value}, ensure_ascii=False), "a.yml")
    assert (to_data(node), findings) == ({"v": value}, [])


@given(joined(*"0123456789", "-", "+", ".", "e", "E", "_", ":", "x", "true", "null", "No", most=5).filter(bool))
def test_a_plain_scalar_is_json_or_text(text):
    try:
        expected = json.loads(text)
    except ValueError:
        expected = text
    assume(expected not in (float("inf"), float("-inf")))
    assert json.dumps(read_scalar(text)) == json.dumps(expected)


@given(
    joined(
        "title",
        "before",
        "run",
        "examples",
        ": ",
        "\n",
        "  ",
        "- ",
        "{",
        "}",
        "[",
        "]",
        ",",
        "&a ",
        "*a",
        "<<",
        "#",
        "'",
        "\t",
        "${",
        "!",
        "1",
        most=25,
    )
)
def test_any_text_gives_an_entry_or_a_diagnostic(text):
    entry, findings = read_entry(text, "a.yml", "refusals/a.yml", CatalogSettings())
    assert entry or findings
    assert all(finding.fix and as_text(finding) for finding in findings)


@given(joined("a", "b", " ", "{x}", "{y}", "{z}", "{", "}", most=7), joined("a", "b", " ", "{", most=9))
@example("{x}a{y}b{x}", "aabbbaa")
def test_matching_agrees_with_a_regex(template, text):
    pieces, names = messages.split(template.strip())
    pattern = re.escape(pieces[0])
    for index, name in enumerate(names):
        pattern += (f"(?P={name})" if name in names[:index] else f"(?P<{name}>.+)") + re.escape(pieces[index + 1])
    assert messages.matches(template, text) == bool(re.fullmatch(pattern, text.strip()))


@given(
    joined("a", "b", "{x}", "{y}", "{{x}}", most=8), st.lists(joined("a", "b", "{y}", most=3).filter(bool), min_size=2)
)
def test_a_filled_message_matches_its_template(template, values):
    assert messages.matches(template, fill(template, dict(zip("xy", values, strict=False))))


@given(joined("a", "{", "}", "{a}", " "))
def test_escaped_text_is_a_template_of_itself(text):
    assert messages.split(messages.escape(text)) == ((text,), ())


@given(joined("a", " ", "'", '"', "${v}", "$${", "\\", "\n", "$(x)"))
def test_a_value_is_put_in_once_and_stays_one_word(value):
    argv = variables.fill(variables.split_command("echo x${v} '${v}' $${v}"), {"v": value}.get, typed=False)
    assert argv == ("echo", f"x{value}", value, "${v}")


@given(st.lists(joined("a", " ", "'", '"', "\\", "\n", "#", "é", "$a", most=5), min_size=1, max_size=4))
def test_quoted_words_split_back(words):
    assert variables.split_command(shlex.join(words)) == tuple(words)


def test_a_command_splits_as_the_shell_splits_it():
    command = 'a\\ b "c \\$d \\" \\n" \'e\\f\' g\\\nh "" i#j'
    printed = subprocess.run(["sh", "-c", f"printf '%s\\0' {command}"], capture_output=True, text=True).stdout
    assert variables.split_command(command) == tuple(printed.split("\0")[:-1])
