"""No process or folder is left after a run, however it ends."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from kit import CASES, wait_for

pytestmark = pytest.mark.slow

# One grandchild stays in the group with an empty environment, and one leaves the group.
SPAWNER = """
    import os, pathlib, subprocess, time

    def spawn(then_hang):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        ways = ({"env": {}}, {"start_new_session": True})
        children = [subprocess.Popen(["sleep", "600"], **options, **way) for way in ways]
        os.makedirs("locked/in", exist_ok=True)
        os.chmod("locked", 0o500)
        with open(pathlib.Path(__file__).with_name("pids"), "a") as pids:
            print(os.getpid(), *(child.pid for child in children), file=pids)
        time.sleep(600 if then_hang else 0)
"""
SETTINGS = f"""
    executors:
      py: {{uses: python, target: spawner}}
      cli: {{uses: cli, env: {{PYTHONPATH: "${{catalog}}"}}}}
      mcp:
        uses: mcp
        command: ${{python}} {CASES}/mcp-legacy/legacy_server.py
        env: {{PYTHONPATH: "${{catalog}}"}}
"""


def is_gone(process):
    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("ending", "status"), [(None, 0), (signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)], ids=str
)
def test_no_process_folder_or_recording_is_left(make_catalog, tmp_path, ending, status):
    command = f"${{python}} -c 'import spawner; spawner.spawn({bool(ending)})'"
    steps = {"py": f"{{tool: spawn, args: [{int(bool(ending))}]}}", "cli": command, "mcp": command}
    topics = {f"topics/{name}.yml": f"title: T\nexecutor: {name}\ncalls: {step}" for name, step in steps.items()}
    folder = make_catalog({"catalog.yml": SETTINGS, "spawner.py": SPAWNER, "pids": "", **topics})
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "refusals", "verify", "--record", "--jobs", "3", "--catalog", folder],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: (folder / "pids").read_text().count("\n") == 3, "the tools to start")
        started = [int(pid) for pid in (folder / "pids").read_text().split()]
        if ending:
            started += [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
            process.send_signal(ending)
        assert process.wait(60) == status
        assert b"Traceback" not in process.stderr.read()
    if ending == signal.SIGKILL:
        wait_for(lambda: all(map(is_gone, started)) and not os.listdir(scratch), "the cleanup process")
    assert ([pid for pid in started if not is_gone(pid)], os.listdir(scratch)) == ([], [])
    assert (folder / "replies").exists() == (ending is None)
