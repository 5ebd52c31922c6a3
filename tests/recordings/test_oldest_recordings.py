"""A recording with no `judged_live` holds refusals as an older runtime sent them. A difference is only a note."""

import json
import sys

import pytest

from kit import refusals, run, write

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


def record_as(make_catalog, form, output, *, is_old=True):
    """Record the tool, and then put `output` in the place of its reply."""
    folder = make_catalog({"refusals/full.yml": ENTRY.replace("FORM", form), "tool.py": TOOL})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    path = folder / "replies/refusal/full.json"
    recording = json.loads(path.read_text())
    (stored,) = recording["examples"]
    stored["replies"] = [{"phase": "before", "outcome": "refused", "status": 1, "stdout": output}]
    if form == "problem":
        stored["replies"][0]["json"] = json.loads(output)
    if is_old:
        del stored["judged_live"]
    path.write_text(json.dumps(recording))
    return folder


def verify(folder):
    ran = refusals("verify", "--strict", "--catalog", folder, "--format", "json")
    return ran.status, [(found["severity"], found["code"]) for found in ran.json["diagnostics"]]


@pytest.mark.parametrize("form", ["text", "problem"])
def test_a_difference_is_a_note_until_it_is_recorded(make_catalog, form):
    folder = record_as(make_catalog, form, OLD_OUTPUT[form])
    assert verify(folder) == (0, [("note", "recording_differs")])
    assert "1 file changed" in refusals("verify", "--record", "--catalog", folder).out
    assert "the limits (https://a.example/limits)" in (folder / "replies/refusal/full.json").read_text()
    assert verify(folder) == (0, [])


def test_the_note_reaches_each_interface_and_fails_none(make_catalog):
    folder = record_as(make_catalog, "text", OLD_OUTPUT["text"])
    assert "::notice file=" in refusals("verify", "--catalog", folder, "--format", "github").out
    project = write(folder.parent, {"mkdocs.yml": "{site_name: a, plugins: [refusals]}", "docs/index.md": "# Home"})
    built = run(sys.executable, "-m", "mkdocs", "build", "--strict", cwd=project)
    assert (built.status, "note[recording_differs]" in built.err) == (0, True)
    tested = run(sys.executable, "-m", "pytest", "--refusals", "-W", "error", cwd=project)
    assert tested.status == 0, tested.out


def test_a_difference_from_a_later_recording_is_a_warning(make_catalog):
    folder = record_as(make_catalog, "text", OLD_OUTPUT["text"], is_old=False)
    assert verify(folder) == (1, [("warning", "recording_differs")])
