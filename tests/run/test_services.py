"""An executor's `services` and `templates`, and the free ports from `${port3}` on."""

import json
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import refusals, wait_for
from refusals.authoring.probe.plan import cases_to_probe
from refusals.catalog import variables
from refusals.catalog.loader import load_catalog
from refusals.run.cases import select

# Usage: service.sh NAME. Notes when it starts and stops. A stop takes a moment, so that a kill would show.
SERVICE = """
    exec 2>/dev/null  # The shell reports a killed child, and after SIGKILL nobody reads that.
    trap 'sleep 0.1; echo "$1 stopped" >> "$EVENTS"; exit' TERM
    echo "$1 started" >> "$EVENTS"
    echo $$ > "$1.pid"
    echo "this is $1, with $STORE_PASSWORD"
    while :; do sleep 0.05; done
"""
PASSWORD = "an-unguessable-one-42"


def service(name, **keys):
    # The first try is never ok, so there is no wait for a port that the script would listen on.
    ready = f"sh -c 'test -e {name}.asked && test -s {name}.pid; ok=$?; touch {name}.asked; exit $ok'"
    return {"start": f"sh ${{catalog}}/service.sh {name}", "ready": ready, **keys}


@pytest.fixture
def catalog(make_catalog):
    """Writes a catalog with one topic, on an executor that has these keys."""

    def make(calls="true", **keys):
        executor = {"uses": "cli", "env": {"EVENTS": "${catalog}/events"}, **keys}
        settings = json.dumps({"base_url": "https://x.example", "executors": {"x": executor}}, indent=1)
        topic = json.dumps({"title": "T", "calls": calls})
        return make_catalog({"catalog.yml": settings, "topics/t.yml": topic, "service.sh": SERVICE})

    return make


def verify(folder):
    return refusals("verify", "--format", "json", "--catalog", folder)


def events(folder):
    path = folder / "events"
    return path.read_text().splitlines() if path.exists() else []


def only_diagnostic(ran, folder):
    """Return the code, the line of catalog.yml that it points at, and the whole diagnostic as text."""
    (found,) = ran.json["diagnostics"]
    line = (folder / "catalog.yml").read_text().splitlines()[found["line"] - 1]
    return found["code"], line.strip(), json.dumps(found)


@pytest.mark.slow
@pytest.mark.parametrize("isolate", ["example", "shared"])
def test_services_start_in_order_and_stop_in_reverse(catalog, isolate):
    second = service("b", setup="""sh -c 'echo "$WHO" >> "$EVENTS"'""", env={"WHO": "setup of b"})
    setup = """sh -c 'echo "setup$WHO" >> "$EVENTS"'"""
    folder = catalog(services=[service("a"), second], setup=setup, isolate=isolate)
    assert verify(folder).codes == []
    assert events(folder) == ["a started", "setup of b", "b started", "setup", "b stopped", "a stopped"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "stop"),
    [("refusals", signal.SIGINT), ("refusals", signal.SIGKILL), ("pytest", signal.SIGTERM)],
)
def test_services_stop_after_the_tool_on_a_signal(catalog, command, stop):
    calls = """sh -c 'until test -s tool.pid; do sleep 0.05; done; echo call >> "$EVENTS"; sleep 60'"""
    # The tool is the slower one to stop.
    folder = catalog(calls, services=service("a"), start="sh ${catalog}/tool.sh tool")
    (folder / "tool.sh").write_text(SERVICE.replace("sleep 0.1", "sleep 0.4"))
    arguments = {"refusals": ["verify"], "pytest": ["--refusals", "catalog", "catalog"]}[command]
    argv = [sys.executable, "-m", command, *arguments]
    with subprocess.Popen(argv, cwd=folder.parent, stdout=subprocess.DEVNULL, preexec_fn=_default_sigint) as process:
        wait_for(lambda: "call" in events(folder) or process.poll() is not None, "the call")
        process.send_signal(stop)
    assert events(folder)[:3] == ["a started", "tool started", "call"]
    wait_for(lambda: len(events(folder)) == 5, "both to stop")
    assert events(folder)[3:] == ["tool stopped", "a stopped"]


def _default_sigint():
    # A shell makes its background jobs ignore it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "pointed_at", "words"),
    [
        ({"setup": "sh -c 'echo no disk $STORE_PASSWORD; exit 3'"}, "setup", ["its status was 3", "no disk"]),
        ({"start": "no-such-program"}, "start", ["service 1 cannot be run"]),
        ({"start": "sh -c 'echo bad $STORE_PASSWORD; exit 4'"}, "start", ["service 1 exited", "bad "]),
        ({"ready": "false"}, "ready", ["service 1 was not ready after 1 s", "this is a, with"]),
        ({"ready": "no-such-program"}, "ready", ["`ready` of service 1 cannot be run"]),
        ({"ready": {"run": "echo no", "expect": {"contains": "yes"}}}, "ready", ["was not ready"]),
        ({"ready": {"run": "echo no", "until": "json"}}, "ready", ["`json` was not true"]),
        # Another program answers `ready`, and the service ends a moment later.
        ({"start": "sh -c 'sleep 0.2; exit 1'", "ready": "true"}, "start", ["did not start: service 1 exited"]),
    ],
)
def test_a_service_that_does_not_start(catalog, keys, pointed_at, words):
    folder = catalog(services=service("a", env={"STORE_PASSWORD": PASSWORD}, **keys), start_timeout=1)
    code, line, text = only_diagnostic(verify(folder), folder)
    assert code == "call_broken"
    assert line.startswith(f'"{pointed_at}"')
    assert [word for word in words if word not in text] == []
    assert PASSWORD not in text


@pytest.mark.slow
def test_a_service_that_dies_breaks_a_call_that_was_ok(catalog):
    second = service("b", env={"STORE_PASSWORD": PASSWORD})
    folder = catalog("sh -c 'kill -9 $(cat b.pid); sleep 0.2'", services=[service("a"), second])
    ran = verify(folder)
    code, line, text = only_diagnostic(ran, folder)
    assert (code, ran.json["examples"][0]["outcome"]) == ("call_broken", "broken")
    assert "service.sh b" in line
    assert "this is b, with" in text
    assert PASSWORD not in text


@pytest.mark.slow
def test_a_taken_port_is_tried_again(catalog):
    start = """sh -c 'echo ${port3} >> "$EVENTS"; echo Address already in use; exit 1'"""
    folder = catalog(services={"start": start, "ready": "false"})
    assert verify(folder).codes == ["call_broken"]
    assert len(events(folder)) == 3


@pytest.mark.slow
def test_a_request_is_ready_on_any_executor_and_a_template_gets_its_port(catalog):
    web = {
        "start": "${python} -m http.server --bind 127.0.0.1 ${port12}",
        "ready": {"request": "GET http://127.0.0.1:${port12}/etc/app.conf", "expect": {"contains": "${port12}"}},
    }
    calls = {"run": "cat etc/app.conf", "expect": {"contains": "port=${port12} $${literal}", "lacks": "${port3}"}}
    folder = catalog(calls, services=web, templates={"etc/app.conf": "port=${port12} $${literal}"})
    assert refusals("verify", "--record", "--catalog", folder).status == 0
    assert "port=${port12} ${literal}" in (folder / "replies/topic/t.json").read_text()


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"services": {"ready": "true"}}, "missing_key"),
        ({"services": ["redis-server"]}, "invalid_value"),
        ({"services": {"start": "a", "redy": "b"}}, "unknown_key"),
        ({"services": {"start": "a ${prot}"}}, "unknown_variable"),
        ({"services": {"start": "a", "env": {"A": "${port1}"}}}, "unknown_variable"),
        ({"services": {"start": "a", "ready": "b ${nothing}"}}, "unknown_variable"),
        ({"services": {"start": "a", "ready": {"request": "GET /health"}}}, "unfit_step"),
        ({"services": {"start": "a", "ready": {"tool": "ping"}}}, "unfit_step"),
        ({"services": {"start": "a", "setup": {"request": "GET /a"}}}, "unfit_step"),
        ({"services": {"start": "a", "setup": {"run": "b", "save": {"c": "stdout"}}}}, "conflicting_keys"),
        ({"services": {"start": "a && b"}}, "shell_operator"),
        ({"services": {"start": "a", "ready": "b | c"}}, "shell_operator"),
        ({"templates": {"a": "${nothing}"}}, "unknown_variable"),
        ({"templates": {"../a": ""}}, "unsafe_path"),
        ({"templates": {"a": ""}, "files": {"a": ""}}, "conflicting_keys"),
        ({"templates": {"a": "${port3}"}, "setup": {"run": "b", "save": {"port3": "stdout"}}}, "invalid_value"),
    ],
)
def test_a_mistake_is_found_without_running(catalog, keys, code):
    ran = refusals("check", "--format", "json", "--catalog", catalog(**keys))
    assert [found["code"] for found in ran.json["diagnostics"] if found["file"].endswith("catalog.yml")] == [code]


def test_a_step_may_still_save_port3(catalog):
    calls = [{"run": "echo USB", "save": {"port3": "stdout"}}, {"run": "echo ${port3}", "expect": {"contains": "USB"}}]
    assert verify(catalog(calls)).codes == []


@pytest.mark.parametrize(
    ("keys", "is_probed"),
    [
        ({}, True),
        ({"setup": {"run": "echo 80", "save": {"port3": "stdout"}}}, False),
        ({"services": {"start": "a", "ready": {"request": "GET https://api.example/"}}}, False),
    ],
)
def test_a_probe_takes_only_a_free_port_for_ours(catalog, keys, is_probed):
    loaded, _ = load_catalog(catalog({"request": "GET /a"}, uses="http", url="http://127.0.0.1:${port3}", **keys))
    cases, _ = cases_to_probe(loaded, select(loaded))
    assert bool(cases) == is_probed


@given(st.text("0123456789", max_size=4))
def test_the_names_of_ports(digits):
    is_plain_number = digits != "" and str(int(digits)) == digits
    assert variables.is_port(f"port{digits}") == (digits == "" or (is_plain_number and int(digits) >= 2))
