"""The line that a diagnostic gives for a message that the tool has changed."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kit import refusals, write
from refusals.catalog import messages
from refusals.judge.new_wording import reworded


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        ("Document {id} is now at {tag}.", "Document 7 has moved on to v8.", "Document {id} has moved on to {tag}."),
        ("Only {left} left.", "There are just 2 in stock.", "There are just {left} in stock."),
        ('No note "{name}". Try again.', 'No note is called "my list".', 'No note is called "{name}".'),
        ("{file}:{line}: bad indent", "src/a.py:3: wrong indent", "{file}:{line}: wrong indent"),
        ("Unknown user {name}", "There is no account for ada", "There is no account for {name}"),
        ("Key {key} is old.", "The key [redacted] has expired.", "The key {key} has expired."),
        ("Over {limit} bytes.", "Too large.", "Too large."),
        ("Bad.", "Write {name} here.\nOr not.", "Write {{name}} here.\nOr not."),
        ("Only {left} left.", "2", None),
    ],
)
def test_placeholders_are_kept(old, text, new):
    assert reworded(old, text, {"run": "login ada"}) == new


def test_named_values_may_change_places():
    new = reworded("Asked for {count}, have {left}.", "Have 2, but you asked for 5.", {"count": "5", "left": "2"})
    assert new == "Have {left}, but you asked for {count}."


TEXTS = st.lists(st.sampled_from(["a", "b", "7", " ", ".", "{x}", "{y}", "{", "}", "\n"]), max_size=12).map("".join)


@given(TEXTS, TEXTS, TEXTS)
def test_a_line_always_matches_the_new_message(old, text, value):
    new = reworded(old, text, {"x": value})
    assert new is None or messages.matches(new, text)


def test_the_line_passes_when_pasted_and_holds_no_part_of_a_secret(tmp_path):
    entry = {"title": "Old", "message": "Key {key} is old.", "retry": "never"}
    entry["before"] = {"run": ["sh", "-c", 'echo "The key $API_TOKEN has expired: it\'s over." >&2; exit 1']}
    env = {"API_TOKEN": "Zq81xk'Wv72 Lm93pdRt55"}

    def verify():
        settings = "executors: {sh: {uses: cli, secrets: env.API_TOKEN}}"
        write(tmp_path / "catalog", {"catalog.yml": settings, "refusals/old.yml": yaml.safe_dump(entry)})
        return refusals("verify", "--format", "json", cwd=tmp_path, env=env)

    ran = verify()
    assert not any(part in ran.out for part in ("Zq81xk", "Lm93pdRt55"))
    entry |= yaml.safe_load(ran.json["diagnostics"][0]["fix"].splitlines()[-1])
    assert entry["message"] == "The key {key} has expired: it's over."
    assert verify().status == 0
