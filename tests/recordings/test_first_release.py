"""A recording from the first release holds refusals as its runtime sent them. An upgrade must not warn about those."""

import json

import pytest

from kit import refusals

ENTRY = """
    title: The disk is full
    code: E7
    contains: bytes are free
    fix: Read [the limits](https://a.example/limits), and send under {free} bytes.
    landed: nothing
    retry: later
    before: ${python} ${catalog}/tool.py FORM
"""
TOOL = """
    import json, pathlib, sys
    import refusals

    refused = refusals.load(pathlib.Path(__file__).parent).refuse("full", free=12)
    message = "Only 12 bytes are free."
    if sys.argv[1] == "text":
        print(refused.text().replace(refused.message, message))
    else:
        print(json.dumps(refused.problem() | {"detail": message}))
    sys.exit(1)
"""
OLD_TEXT = [
    "Only 12 bytes are free.",
    "Landed: nothing.",
    "Fix: Read [the limits](https://a.example/limits), and send under {free} bytes.",
    "Send the same call again later.",
    'More: guide(["refusal.full"])',
]
OLD_OUTPUT = {
    "text": "\n".join(OLD_TEXT) + "\n",
    "problem": '{"title": "The disk is full", "detail": "Only 12 bytes are free.", "code": "E7"}\n',
}


def record_as(make_catalog, form, output, *, first_release=True):
    """Record the tool, and then put `output` in the place of its reply."""
    folder = make_catalog({"refusals/full.yml": ENTRY.replace("FORM", form), "tool.py": TOOL})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    path = folder / "replies/refusal/full.json"
    recording = json.loads(path.read_text())
    (run,) = recording["examples"]
    run["replies"] = [{"phase": "before", "outcome": "refused", "status": 1, "stdout": output}]
    if form == "problem":
        run["replies"][0]["json"] = json.loads(output)
    if first_release:
        del run["judged_live"]
    path.write_text(json.dumps(recording))
    return folder


def warnings(folder):
    return refusals("verify", "--catalog", folder, "--format", "json").codes


@pytest.mark.parametrize("form", ["text", "problem"])
def test_it_causes_no_warning_and_is_brought_up_to_date(make_catalog, form):
    folder = record_as(make_catalog, form, OLD_OUTPUT[form])
    assert warnings(folder) == []
    assert "1 file changed" in refusals("verify", "--record", "--catalog", folder).out
    assert "the limits (https://a.example/limits)" in (folder / "replies/refusal/full.json").read_text()


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [("text", "Only 12", "Just 12"), ("text", "send under", "stay under"), ("problem", "Only 12", "Just 12")],
)
def test_a_change_of_the_tool_is_still_reported(make_catalog, form, old, new):
    assert warnings(record_as(make_catalog, form, OLD_OUTPUT[form].replace(old, new))) == ["recording_differs"]


def test_a_later_recording_gets_no_such_allowance(make_catalog):
    assert warnings(record_as(make_catalog, "text", OLD_OUTPUT["text"], first_release=False)) == ["recording_differs"]
