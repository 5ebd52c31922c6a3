"""`refusals new` on an entry that has no example: it gets one, and keeps all that its author wrote."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kit import refusals, write
from refusals.authoring.drafts.entry_text import with_keys, without_key
from refusals.authoring.drafts.matching import find_matching_entry
from refusals.catalog.loader import load_catalog
from refusals.model.calls import Reply

IMPORTED = "skip: Imported from errors.csv. It has no example yet."
CALLS = ("--before", "say words=no", "--after", "say ok=true")
WRITTEN = f"""\
# Ask the desk before changing these words.
title: 'Café is closed'   # agreed in March
{IMPORTED}  # for now
why: >-
  Only two sizes
  were ever built.

# The last word.
"""


@pytest.fixture
def finish(desk, entries):
    """Writes the stub, runs `new` on it, and returns the file's bytes and the entry once `verify` has passed it."""

    def run(stub, calls=CALLS, file="refusals/said.yml"):
        path = write(desk, {file: stub}) / file
        ran = refusals("new", path.stem, "--catalog", desk, *calls)
        assert ran.status == 0, ran.err
        assert refusals("verify", "--catalog", desk, "--format", "json").json["summary"]["passed"] == 1
        (entry,) = entries(desk).values()
        return path.read_bytes(), entry

    return run


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")], ids=repr
)
def test_only_skip_goes_and_the_file_is_saved_as_it_was(finish, encoding, line_end):
    content, entry = finish(WRITTEN.replace("\n", line_end).encode(encoding))
    kept = WRITTEN.replace(f"{IMPORTED}  ", "").replace("\n", line_end)
    assert content.startswith(kept.encode(encoding))
    assert (entry.title, entry.skip, entry.landed) == ("Café is closed", None, "nothing")


@pytest.mark.parametrize(
    ("file", "stub"),
    [
        ("refusals/said.yml", "{title: Mine, skip: Too hard., why: Because.}  # A note."),
        ("refusals/said.yml", "---\n  title: Mine\n  why: Because.\n  skip: |\n    Too hard.\n\n# A note.\n...\n"),
        ("refusals/desk/said.md", "---\ntitle: Mine\nskip: Too hard.\nexamples: []\nwhy: Because.\n---\nA note.\n"),
    ],
)
def test_any_layout_can_be_finished_and_a_reason_of_the_authors_is_kept(finish, file, stub):
    content, entry = finish(stub.encode(), file=file)
    assert (entry.title, entry.why, entry.skip, entry.path) == ("Mine", "Because.", None, file)
    assert b"# It was skipped: Too hard." in content
    assert b"A note." in content


def test_the_stubs_message_is_the_one_that_is_verified(finish):
    _, entry = finish(f"title: T\nmessage: 'Cannot: {{why}}'\n{IMPORTED}")
    assert entry.message == "Cannot: {why}"
    assert entry.variants == [entry]


@pytest.mark.parametrize("words", ["message: The desk says no.", "contains: The desk says no."])
def test_where_the_tool_has_other_words_the_example_states_them(finish, words):
    content, entry = finish(f"title: T\n{words}\n{IMPORTED}")
    assert words.encode() in content
    variant = entry.for_example(entry.examples[0])
    assert (variant.message, variant.contains) == ("Cannot: {words}", ())


def test_a_wrong_status_is_replaced_and_a_missing_code_is_filled_in(finish):
    stub = f"title: T\ncode: null\nstatus: 500\ncontains: in a minute\nexecutor: api\n{IMPORTED}"
    _, entry = finish(stub, ("--before", "GET /busy", "--after", "GET /"))
    variant = entry.for_example(entry.examples[0])
    assert (entry.code, entry.status, variant.status, variant.contains) == ("busy", 500, 503, ("in a minute",))


@pytest.mark.parametrize(
    ("stub", "calls", "code"),
    [
        (IMPORTED, ("--before", "say ok=true", "--after", "say ok=true"), "before_succeeded"),
        (f"code: other\n{IMPORTED}", CALLS, "wrong_code"),
        # This executor reads no codes.
        (f"executor: api\n{IMPORTED}", ("--before", "GET /busy", "--after", "GET /"), "wrong_code"),
        (f"code: half\nlanded: nothing\n{IMPORTED}", ("--before", "half", "--after", "half ok=true"), "landed_untrue"),
        ("before: {tool: say}\nafter: {tool: log}\nskip: Not now.", CALLS, "name_collision"),
        ("retired: {since: '2'}", CALLS, "name_collision"),
    ],
)
def test_a_failure_leaves_the_file_as_it_was(desk, stub, calls, code):
    path = write(desk, {"refusals/said.yml": f"title: T\n{stub}"}) / "refusals/said.yml"
    ran = refusals("new", "said", "--catalog", desk, *calls)
    assert (ran.status, path.read_text()) == (1, f"title: T\n{stub}")
    assert f"error[{code}]" in ran.err


def test_a_dry_run_prints_the_finished_entry_and_writes_nothing(desk):
    path = write(desk, {"refusals/said.yml": WRITTEN}) / "refusals/said.yml"
    assert "before:" in refusals("new", "said", "--catalog", desk, *CALLS, "--dry-run").out
    assert path.read_text() == WRITTEN


def test_a_stub_with_no_code_does_not_describe_a_reply_that_has_one(desk):
    write(desk, {"refusals/bare.yml": f"title: T\ncode: null\nstatus: 404\ncontains: Not found\n{IMPORTED}"})
    catalog, _ = load_catalog(desk)

    def match(**data):
        reply = Reply("refused", text="Not found", json=data, status=404, channel="http")
        return find_matching_entry(catalog, catalog.settings.executors["api"], reply)

    assert match(message="Not found").name == "bare"
    assert match(message="Not found", code="locker_unknown") is None


@given(
    st.dictionaries(st.sampled_from(["title", "skip", "why", "tags"]), st.text() | st.lists(st.text()), min_size=2),
    st.booleans(),
    st.sampled_from([None, '"', "|"]),
)
def test_editing_changes_no_other_value(keys, is_flow, style):
    text = yaml.safe_dump(keys, default_flow_style=is_flow, default_style=style, width=30)
    edited = with_keys(without_key(text, "a.yml", "skip"), "a.yml", {"before": {"tool": "a"}}, "A note.")
    expected = {key: value for key, value in keys.items() if key != "skip"} | {"before": {"tool": "a"}}
    assert yaml.safe_load(edited) == expected


def test_check_reports_all_drafts_in_one_warning(make_catalog):
    files = {f"refusals/e{number}.yml": f"title: T\n{IMPORTED}" for number in range(5)}
    folder = make_catalog(files | {"refusals/own.yml": "{title: T, fix: Wait., landed: nothing, skip: Too slow.}"})
    found = refusals("check", "--catalog", folder, "--format", "json").json["diagnostics"]
    assert [item["code"] for item in found] == ["unfinished_drafts", "no_why"]
    assert found[0]["message"] == "5 drafts have no example yet: e0, e1, e2 and 2 more"
    make_catalog({"catalog.yml": "lint: {ignore: [unfinished_drafts]}"})
    assert refusals("check", "--catalog", folder, "--format", "json").codes == ["no_why"]


def test_coverage_tells_verified_from_only_listed(desk):
    write(desk, {"refusals/said.yml": f"title: T\n{IMPORTED}", "refusals/half.yml": f"title: T\n{IMPORTED}"})

    def closing():
        return refusals("coverage", "--catalog", desk, "--regex", r'Refused\("(\w+)"', desk / "desk.py").out.split(
            "\n"
        )[0]

    assert closing() == "Codes with an entry: 0 verified, 2 only listed."
    refusals("new", "said", "--catalog", desk, *CALLS)
    assert closing().endswith("0 verified, 1 with an example but no recording, 1 only listed.")
    refusals("verify", "--record", "--catalog", desk)
    assert closing().endswith("1 verified, 1 only listed.")
