"""The checks and the filling of variables follow the declarations of the keys, whichever keys there are."""

import pytest

from refusals.catalog import consistency, variables
from refusals.catalog.loader import read_settings
from refusals.catalog.model import CatalogSettings, Example, Topic
from refusals.model.calls import CALL_KINDS, Call, Expect, Step
from refusals.model.diagnostics import Location
from refusals.model.keys import declared_keys

FILLED = {"typed": 7, "text": "7", "none": "${n}"}


def name_of(declared):
    return declared.name


def step_findings(kind, *other_keys):
    written = dict.fromkeys((kind, *other_keys), (1, 1))
    step = Step(**{kind: "x"}, where=Location("a.yml", keys=written))
    topic = Topic(title="T", examples=(Example(calls=(step,), skip="later"),))
    return [finding.code for finding in consistency.check_entry(topic, CatalogSettings())]


@pytest.mark.parametrize("declared", [key for key in declared_keys(Step) if key.goes_with], ids=name_of)
def test_a_key_is_legal_only_on_the_kinds_of_step_that_it_goes_with(declared):
    for kind in CALL_KINDS:
        assert step_findings(kind, declared.name) == ([] if kind in declared.goes_with else ["conflicting_keys"])


@pytest.mark.parametrize("keys", [("json", "form"), ("body", "json"), ("form", "body"), ("tool",), ("method",)])
def test_keys_of_one_group_exclude_each_other(keys):
    assert step_findings("request", *keys) == ["conflicting_keys"]


def test_a_request_line_is_filled_as_text():
    assert variables.fill_call(Step(request="GET /${n}"), {"n": 7}.__getitem__).request == "GET /7"


@pytest.mark.parametrize("declared", [key for key in declared_keys(Call) if key.name != "request"], ids=name_of)
def test_a_key_of_a_call_is_filled_as_declared(declared):
    step = Step(**{declared.attribute: ("${n}",)}, note="${other}")
    call = variables.fill_call(step, {"n": 7}.__getitem__)
    assert call.note == "${other}"
    assert declared.value_in(call) == (FILLED[declared.variables],)
    assert variables.in_call(step) == ([] if declared.variables == "none" else ["n"])


@pytest.mark.parametrize("declared", declared_keys(Expect), ids=name_of)
def test_a_key_of_an_expectation_is_filled_as_declared(declared):
    expect = Expect(**{declared.attribute: "${n}"})
    assert declared.value_in(variables.fill_expect(expect, {"n": 7}.__getitem__)) == FILLED[declared.variables]
    assert variables.in_expect(expect) == ([] if declared.variables == "none" else ["n"])


@pytest.mark.parametrize(
    ("keys", "is_filled"),
    [
        ("cwd: '${n}'", True),
        ("timeout: '${n}'", True),
        ("env: {A: '${n}'}", True),
        ("public_url: '${n}'", True),
        ("files: {a: '${n}'}", False),
        ("guards: '${n}'", False),
        ("redact: {a: '${n}'}", False),
        ("refused_if: \"text == '${n}'\"", False),
    ],
)
def test_an_executor_key_is_checked_for_variables_only_if_it_is_filled(keys, is_filled):
    settings, findings = read_settings(f"executors: {{e: {{uses: cli, {keys}}}}}", "catalog.yml", {})
    findings += consistency.check_settings(settings)
    assert [finding.code for finding in findings] == (["unknown_variable"] if is_filled else [])
