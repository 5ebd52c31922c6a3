"""However a run is interrupted, each server that it started gets SIGTERM and the time to stop."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from kit import refusals, wait_for, write

pytestmark = pytest.mark.slow

# It leaves a mark at each stage. After SIGTERM it ends only when its peer has had one too, which shows that neither
# waits for the other.
SERVER = """
    import os, pathlib, signal, sys, time
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    port, name, peer = sys.argv[1:]
    marks = pathlib.Path(__file__).parent / "marks"

    def mark(stage):
        with open(marks / f"{name}.{stage}", "a") as file:
            print(os.getpid(), file=file)

    def stop(*_):
        mark("asked")
        while not (marks / f"{peer}.asked").exists():
            time.sleep(0.01)
        time.sleep(0.1)
        mark("stopped")
        os._exit(0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mark("busy")
            time.sleep(600 if self.path == "/hang" else 0)
            self.send_response(200)
            self.end_headers()

    signal.signal(signal.SIGTERM, stop)
    if name == "starting":
        mark("busy")
        time.sleep(600)
    ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
"""


def executor(name, peer, more=""):
    start = f"[sh, -c, '\"$0\" \"$@\"; true', '${{python}}', '${{catalog}}/server.py', '${{port}}', {name}, {peer}]"
    return f"  {name}: {{uses: http, url: 'http://127.0.0.1:${{port}}', start: {start}, {more}}}\n"


@pytest.fixture
def project(make_catalog):
    """Writes a catalog with these executors, and a topic for each that requests a path. Returns the marks' folder."""

    def make(executors, **paths):
        files = {"catalog.yml": "executors:\n" + executors, "server.py": SERVER}
        for name, path in paths.items():
            files[f"topics/{name}.yml"] = f"title: T\nexecutor: {name}\ncalls: {{request: GET {path}}}"
        folder = make_catalog(files)
        write(folder.parent, {"mkdocs.yml": "site_name: S\nplugins: [refusals]", "docs/index.md": "# S"})
        (folder / "marks").mkdir()
        return folder / "marks"

    return make


@contextlib.contextmanager
def busy(marks, command, names):
    """Runs a module as a command, and enters the block once the servers are busy. Then checks that all have ended."""
    with subprocess.Popen(
        [sys.executable, "-m", *command],
        cwd=marks.parent.parent,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_for(lambda: all((marks / f"{name}.busy").exists() for name in names), "the servers")
            children = psutil.Process(process.pid).children(recursive=True)
            yield process
            assert process.wait(30) != 0
        finally:
            process.kill()
        assert b"Traceback" not in process.stderr.read()
    assert [child for child in children if is_running(child)] == []


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def assert_stopped_after_one_signal(marks, *names):
    for name in names:
        assert (marks / f"{name}.asked").read_text().count("\n") == 1
        assert (marks / f"{name}.stopped").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=str)
def test_a_busy_server_and_a_starting_one_stop_together(project, number):
    marks = project(executor("a", "starting") + executor("starting", "a"), a="/hang", starting="/")
    with busy(marks, ["refusals", "verify", "--jobs", "2"], ["a", "starting"]) as process:
        process.send_signal(number)
    assert_stopped_after_one_signal(marks, "a", "starting")


def test_under_pytest_an_idle_server_stops_with_the_busy_one(project):
    marks = project(executor("a", "b", "isolate: shared") + executor("b", "a"), a="/", b="/hang")
    with busy(marks, ["pytest", "--refusals"], "ab") as process:
        process.send_signal(signal.SIGTERM)
    assert_stopped_after_one_signal(marks, "a", "b")


@pytest.mark.parametrize(
    "command",
    [
        ["refusals", "new", "x", "--before", "GET /hang", "--after", "GET /"],
        ["refusals", "probe"],
        ["mkdocs", "build"],
    ],
    ids=lambda command: command[1],
)
def test_other_commands_let_the_server_stop(project, command):
    marks = project(executor("a", "a"), a="/hang")
    with busy(marks, command, "a") as process:
        process.send_signal(signal.SIGINT)
    assert_stopped_after_one_signal(marks, "a")


def test_a_second_interrupt_does_not_wait(project):
    marks = project(executor("a", "nobody"), a="/hang")
    with busy(marks, ["refusals", "verify"], "a") as process:
        process.send_signal(signal.SIGINT)
        wait_for((marks / "a.asked").exists, "SIGTERM")
        server = psutil.Process(int((marks / "a.asked").read_text()))
        started = time.monotonic()
        process.send_signal(signal.SIGINT)
        wait_for(lambda: not is_running(server), "the server's end")
        assert time.monotonic() - started < 1.2


def test_the_server_may_stop_even_if_we_are_killed(project):
    marks = project(executor("a", "a"), a="/hang")
    with busy(marks, ["refusals", "verify"], "a") as process:
        children = psutil.Process(process.pid).children(recursive=True)
        os.kill(process.pid, signal.SIGKILL)
        wait_for(lambda: not any(map(is_running, children)), "the cleanup process")
    assert_stopped_after_one_signal(marks, "a")


def test_at_a_normal_end_the_signal_reaches_a_server_behind_a_shell(project):
    marks = project(executor("a", "a"), a="/")
    assert refusals("verify", "--catalog", marks.parent).status == 0
    assert_stopped_after_one_signal(marks, "a")


def test_a_second_sigterm_does_not_break_into_the_clean_up():
    program = """
import signal
from refusals.run.process_state import sigterm_as_exit
with sigterm_as_exit():
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.raise_signal(signal.SIGTERM)
        print("cleaned up")
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (128 + signal.SIGTERM, "cleaned up\n")
