"""Input past a limit gives a diagnostic. Each test caps memory and processor time, in case a limit does not work."""

import json
import resource
import subprocess
import sys

import pytest

from refusals.model import limits

pytestmark = pytest.mark.slow

ENTRY = "title: T\ncontains: x\nbefore: a\nafter: b\n"
GROWING_ALIASES = "x-0: &a0 [lol, lol]\n" + "".join(f"x-{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
NESTED_ALIASES = "x-0: &a0 [1]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 2000))


def capped(command, folder):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (600 * limits.MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    argv = [sys.executable, "-m", "refusals", command, "--catalog", folder, "--format", "json"]
    done = subprocess.run(argv, capture_output=True, text=True, preexec_fn=cap, timeout=120)
    assert done.stderr == ""
    return [found for found in json.loads(done.stdout)["diagnostics"] if found["severity"] == "error"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ENTRY + "# " + "x" * limits.FILE_BYTES, "the limit is 4 MiB"),
        (ENTRY + "x-deep: " + "[" * 200_000, "64 levels"),
        (ENTRY + NESTED_ALIASES, "64 levels"),
        (ENTRY + GROWING_ALIASES, "aliases written out"),
    ],
    ids=["size", "depth", "depth by aliases", "alias growth"],
)
def test_a_file_past_a_limit(make_catalog, text, words):
    (found,) = capped("check", make_catalog({"refusals/a.yml": text}))
    assert found["code"] == "limit_exceeded"
    assert words in found["message"]


def refusing(expression):
    return json.dumps({"run": [sys.executable, "-c", f"print({expression}); exit(1)"]})


@pytest.mark.parametrize(
    ("message", "printed", "codes"),
    [
        (" a ".join(f"{{p{n}}}" for n in range(200)) + " b {z} end", "'a ' * 2_000_000 + 'end'", ["wrong_words"]),
        (" a ".join(f"{{p{n}}}" for n in range(200)) + " end", "'a ' * 2_000_000 + 'end'", []),
        ("{x} a {y} a {z} a {y} a {x} end", "'b ' + 'a ' * 200_000 + 'c end'", ["limit_exceeded"]),
    ],
    ids=["miss", "hit", "ambiguous"],
)
def test_many_placeholders_against_a_long_reply(make_catalog, message, printed, codes):
    entry = f'title: T\nretry: never\nmessage: "{message}"\nbefore: {refusing(printed)}\n'
    assert [found["code"] for found in capped("verify", make_catalog({"refusals/a.yml": entry}))] == codes


def test_endless_output(make_catalog):
    (found,) = capped("verify", make_catalog({"refusals/a.yml": "title: T\ncontains: y\nbefore: 'yes'\nafter: b"}))
    assert (found["code"], found["message"]) == (
        "call_broken",
        "`before` is broken: the reply passed the limit of 16 MiB",
    )


def test_a_long_reply_is_checked_whole_and_shown_short(make_catalog):
    before = refusing("'x' * 5_000_000 + 'needle'")
    entries = {
        f"refusals/{word}.yml": f"title: T\nretry: never\ncontains: {word}\nbefore: {before}"
        for word in ("needle", "pin")
    }
    (found,) = capped("verify", make_catalog(entries))
    assert found["file"].endswith("pin.yml")
    assert found["details"]["reply"].endswith("more characters]")
