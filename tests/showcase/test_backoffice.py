"""Backoffice's rules at the edges that the catalog's examples do not reach."""

import re
import sqlite3
from contextlib import closing

import httpx
import pytest
from examples.backoffice.office import Backoffice, permitted
from examples.backoffice.registry import ROLES
from examples.backoffice.tools import TOOLS, archive, charts
from hypothesis import given
from hypothesis import strategies as st

from kit import ROOT, free_port, serving
from refusals import Refused

pytestmark = pytest.mark.slow


@pytest.fixture
def office():
    return Backoffice(":memory:")


def refusal(tool, **arguments):
    with pytest.raises(Refused) as caught:
        tool(**arguments)
    return caught.value


def test_a_review_locks_that_customers_refunds_only(office):
    for sale in ("S-901", "S-902"):
        office.issue_refund(sale=sale, amount_usd=10)
    assert refusal(office.read_review, review="FR-1").code == "record_unknown"
    assert refusal(office.issue_refund, sale="S-903", amount_usd=360).fields["review"] == "FR-1"
    office.escalate_review(review="FR-1", summary="Three in a day.")
    assert refusal(office.issue_refund, sale="S-901", amount_usd=1).fields["review"] == "FR-1"
    assert office.issue_refund(sale="S-904", amount_usd=180)["amount_usd"] == 180
    assert refusal(office.issue_refund, sale="S-904", amount_usd=1).code == "already_done"


def test_the_archive_names_only_what_is_still_open(office):
    dataset = "workshop-injuries-2025"
    office.record_consent(dataset=dataset, reference="HR-1")
    assert refusal(office.archive_dataset, dataset=dataset, years=3).fields["sections"] == [
        "topic.archival#identifiers"
    ]
    office.drop_columns(dataset=dataset, columns=["employee"])
    (section,) = refusal(office.archive_dataset, dataset=dataset, years=4).fields["sections"]
    assert "three years at most" in office.guide([section])


def test_a_refusal_undoes_what_its_call_had_begun(office):
    before = office.read_report(report="EXP-31")
    assert refusal(office.remove_lines, report="EXP-31", lines=[2, 99]).code == "record_unknown"
    assert (office.read_report(report="EXP-31"), office.read_journal()) == (before, {"changes": []})


def test_batches_do_as_their_topic_says(office):
    good, stale = {"block": "goal", "text": "x"}, {"block": "date", "text": "y", "if_text": "z"}
    assert refusal(office.edit_batch, doc="launch-plan", edits=[good, {"block": "date"}]).code == "bad_argument"
    assert refusal(office.edit_batch, doc="launch-plan", edits=[stale, good]).code == "guard_mismatch"
    assert office.read_journal() == {"changes": []}


def test_the_charts_topic_has_every_key_and_idiom(office):
    keys = set(re.findall(r"^\| `(?:series\[\]\.)?(\w+)`", office.guide(["charts#keys"]), re.MULTILINE))
    assert keys == {*charts.CHART_KEYS, *charts.SERIES_KEYS}
    assert all(f"`{key}" in office.guide(["charts#idioms"]) for key in charts.IDIOMS)
    chart = {"workbook": "sales", "tab": "Units"}
    assert refusal(office.add_chart, **chart, spec={"titel": "A"}).fields["instead"] == {"title": "A"}
    assert refusal(office.add_chart, **chart, spec={"a/b": 1}).fields == {
        "pointer": "/spec/a~1b",
        "legal_keys": charts.CHART_KEYS,
        "instead": None,
        "others": [],
    }


@pytest.mark.parametrize("key", ["stacked", "normalize"])
def test_a_chart_that_asks_for_no_stacking_is_not_told_to_stack(office, key):
    refused = refusal(office.add_chart, workbook="sales", tab="Units", spec={key: False})
    assert refused.fields["instead"] == {"stack": "none"}


def test_a_taken_tab_name_is_not_called_done(office):
    assert refusal(office.add_tab, workbook="sales", tab="Units", columns=["Other"]).code == "bad_argument"


def test_one_refusal_is_enough_to_correct_every_key_of_a_chart(office):
    series = [{"field": "Barometers"}, {"column": "Sextants", "label": "S", "backgroundColor": "teal"}]
    spec = {"type": "bar", "x": "Month", "series": series, "stacked": True}
    refused = refusal(office.add_chart, workbook="sales", tab="Units", spec=spec)
    unknown = [refused.fields, *refused.fields["others"]]
    assert len(unknown) == 6
    for key in unknown:
        assert key["pointer"] in refused.message
        *path, name = key["pointer"].split("/")[2:]
        holder = series[int(path[1])] if path else spec
        del holder[name]
        holder.update(key["instead"])
    assert list(office.add_chart(workbook="sales", tab="Units", spec=spec)["series"]) == ["Barometers", "S"]


def test_the_limit_on_health_data_comes_before_any_step_that_cannot_be_undone(office):
    refused = refusal(office.archive_dataset, dataset="workshop-injuries-2025")
    assert f"{archive.HEALTH_YEARS} years at most" in refused.procedure[0]
    for text in (office.guide(refused.fields["sections"]), office.guide(["archival#identifiers"])):
        assert text.index("three years") < text.index("`drop_columns`")


@pytest.mark.parametrize("role", ROLES[1:])
def test_a_role_is_refused_every_tool_that_it_is_not_shown(role):
    office = Backoffice(":memory:", role)
    hidden = TOOLS.keys() - permitted(office)
    assert "get_bank_account" in hidden
    assert {refusal(getattr(office, name)).code for name in hidden} == {"role_forbidden"}


def test_the_entry_that_the_catalog_skips(tmp_path):
    office = Backoffice(str(tmp_path / "books.db"))
    with closing(sqlite3.connect(tmp_path / "books.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert refusal(office.pay_invoice, invoice="INV-2041").code == "books_busy"
    assert office.pay_invoice(invoice="INV-2041")["state"] == "paid"


GOOD = {
    "doc": "handbook",
    "block": "hours",
    "workbook": "sales",
    "tab": "Units",
    "cell": "B2",
    "vendor_id": 101,
    "invoice": "INV-2041",
    "report": "EXP-31",
    "country": "Japan",
    "dataset": "parts-orders-2025",
    "sale": "S-904",
    "task": "T-1",
    "text": "a",
    "find": "a",
    "replace": "b",
    "value": 1,
    "amount_usd": 1,
}
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["series", "block", "x"]), inner),
    max_leaves=4,
)


@given(st.data())
def test_a_wrong_call_is_refused_and_never_crashes(data):
    office = Backoffice(":memory:")
    for name in data.draw(st.lists(st.sampled_from(sorted(TOOLS)), min_size=3, max_size=3)):
        parameters = TOOLS[name].signature.parameters
        bent = data.draw(st.sampled_from([*parameters, "invented"]))
        arguments = {key: GOOD[key] for key in parameters if key in GOOD} | {bent: data.draw(ANYTHING)}
        try:
            answer = getattr(office, name)(**arguments)
        except Refused as refused:
            answer = refused.problem()
        assert answer


def test_the_http_server_as_the_readme_starts_it():
    port = free_port()
    with (
        serving("-m", "examples.backoffice", "http", "--port", port, port=port, cwd=ROOT),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        refused = client.get("/vendors/2041")
        assert (refused.status_code, refused.json()["last_id"]) == (404, 106)
        assert "search_vendors" in client.get(refused.links["help"]["url"]).text
        assert client.get("/tasks/T-1/runs?latest=1").json()["runs"] == [{"day": "2026-03-16", "outcome": "ok"}]
        assert client.post("/documents/handbook/batches", content="[").json()["code"] == "bad_argument"


def test_the_python_example_in_the_readme():
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "examples/README.md").read_text(), re.DOTALL)[1], names)
    assert names["office"].get_invoice(invoice="INV-2041")["state"] == "paid"
