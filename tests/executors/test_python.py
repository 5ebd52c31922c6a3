"""Isolation, failures and values under the python executor, with fork and without."""

import py_compile
import sys

import pytest

from kit import topics, verify_target, write

pytestmark = pytest.mark.slow

TOOL = """
    import ctypes, os, pathlib, subprocess, sys, threading, time
    import state

    pathlib.Path("made-at-import").touch(exist_ok=False)
    THREAD = threading.get_ident()

    def count():
        state.calls.append(1)
        os.environ["SEEN"] = os.environ.get("SEEN", "") + "x"
        os.counted = getattr(os, "counted", 0) + 1
        return [len(state.calls), os.environ["SEEN"], os.counted, THREAD == threading.get_ident()]

    def noisy():
        print('{"outcome": "refused"}')
        os.write(1, b"\\xff" * 300_000)
        subprocess.run(["echo", "from a child"])
        return sys.stdin.read()

    def hang(): time.sleep(600)
    def segfault(): ctypes.string_at(0)
    def leave(): os._exit(0)
    def quit(): sys.exit(1)
    def too_large(): return "x" * 17_000_000
"""


@pytest.fixture(params=["fork", "spawn"])
def verify(request, make_catalog, monkeypatch):
    monkeypatch.setattr("refusals.executors.worker_pool.CAN_FORK", request.param == "fork")

    def run(files, keys=""):
        return verify_target(make_catalog, {"tool.py": TOOL, "state.py": "calls = []", **files}, keys)

    return run


def test_no_example_sees_anothers_globals(verify):
    assert verify(topics("{tool: count, expect: {json: [1, x, 1, true]}}", 4))["summary"]["passed"] == 4


def test_an_environment_that_names_the_sandbox_is_each_examples_own(verify):
    tool = "import os\nHOME = os.environ['HOME']\ndef at_home(): return HOME == os.getcwd()"
    report = verify({"tool.py": tool, **topics("{tool: at_home, expect: {json: true}}", 3)}, ", env: {HOME: '${tmp}'}")
    assert report["summary"]["passed"] == 3


def test_what_a_tool_prints_is_not_its_reply(verify):
    assert verify(topics("{tool: noisy, expect: {json: ''}}", 2))["summary"]["passed"] == 2


@pytest.mark.parametrize(
    ("tool", "words"),
    [
        ("hang", "it timed out after 1.5 s"),
        ("segfault", "its process was killed by SIGSEGV"),
        ("leave", "its process exited with code 0"),
        ("quit", "it raised SystemExit: 1"),
        ("too_large", "the limit of 16 MiB"),
        ("cuont", 'did you mean "count"?'),
    ],
)
def test_a_failure_breaks_its_own_example_only(verify, tool, words):
    files = {
        "refusals/a.yml": f"title: T\ncontains: e\nretry: never\nbefore: {{tool: {tool}}}",
        **topics("{tool: count}", 1),
    }
    report = verify(files, ", refuses_with: Exception" + (", timeout: 1.5" if tool == "hang" else ""))
    assert [example["outcome"] for example in report["examples"]] == ["broken", "passed"]
    assert words in report["diagnostics"][0]["message"]


def test_a_target_that_cannot_be_imported_is_reported_once(verify):
    report = verify({"tool.py": "import no_such_dependency", **topics("{tool: count}", 3)})
    (found,) = report["diagnostics"]
    assert report["summary"]["broken"] == 3
    assert 'tool.py", line 1' in found["details"]["output"]
    assert "tool" not in sys.modules


def test_a_context_manager_is_left_and_odd_values_become_json(verify, tmp_path):
    tool = f"""
        import contextlib, dataclasses, datetime, decimal, enum, pathlib, types

        @dataclasses.dataclass
        class Row:
            day: datetime.date

        class Plain:
            def __init__(self): self.size = 2

        @contextlib.contextmanager
        def make():
            values = [Row(datetime.date(2020, 1, 2)), decimal.Decimal("1.10"), enum.Enum("E", "a").a]
            values += [{{3}}, Plain(), float("nan")]
            yield types.SimpleNamespace(odd=lambda: values)
            pathlib.Path("{tmp_path}/left").touch()
    """
    step = "{tool: odd, expect: {json: [{day: 2020-01-02}, '1.10', 1, [3], {size: 2}, nan]}}"
    assert verify({"tool.py": tool, **topics(step, 1)}, ":make")["diagnostics"] == []
    assert (tmp_path / "left").exists()


def test_keys_and_sets_become_json_as_they_do_at_run_time(verify):
    tool = """
        import enum

        class Colour(enum.Enum):
            RED = "red"

        def values():
            return {"flags": {True: 1, None: 2}, "colours": {Colour.RED: 3}, "numbers": {100, 9, 10, -1}}
    """
    expected = "{flags: {'true': 1, 'null': 2}, colours: {red: 3}, numbers: [-1, 9, 10, 100]}"
    report = verify({"tool.py": tool, **topics(f"{{tool: values, expect: {{json: {expected}}}}}", 1)})
    assert (report["diagnostics"], report["summary"]["passed"]) == ([], 1)


@pytest.mark.parametrize(
    ("tool", "keys", "fix"),
    [
        ("", ", refuses_with: NoSuchError", "write it as module.Class"),
        ("", ".py", "without .py"),
        ("raise ValueError('see `refuses_with`')", "", "set PYTHONPATH"),
    ],
    ids=["unknown exception class", "file name", "the tool's words look like ours"],
)
def test_the_hint_for_a_target_that_does_not_load_fits_the_cause(verify, tool, keys, fix):
    (found,) = verify({"tool.py": tool, **topics("{tool: count}", 1)}, keys)["diagnostics"]
    assert fix in found["fix"]


def test_the_worker_imports_nothing_large(verify):
    tool = """
        import sys

        def large_modules():
            return sorted({"asyncio", "click", "httpx", "msgspec", "psutil", "yaml"} & set(sys.modules))
    """
    report = verify({"tool.py": tool, **topics("{tool: large_modules, expect: {json: []}}", 2)})
    assert (report["diagnostics"], report["summary"]["passed"]) == ([], 2)


def test_stale_bytecode_is_not_what_gets_verified(verify, tmp_path):
    files = {"tool.py": "def answer(): return 1", **topics("{tool: answer, expect: {json: 1}}", 1)}
    path = write(tmp_path / "catalog", files) / "tool.py"
    py_compile.compile(str(path), invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    assert verify(files | {"tool.py": "def answer(): return 2"})["summary"]["failed"] == 1
