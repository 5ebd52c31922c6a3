"""What the tests share: writing a catalog, running the command, and finding outside programs."""

import contextlib
import itertools
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner

from refusals.cli import main
from refusals.run import second_run

# Hundreds of tests record or draft. One that needs a clock to move uses `run`, whose process has the real pause.
second_run.SECONDS_BETWEEN_RUNS = 0

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
CLI_CATALOG = "executors: {local: {uses: cli}}\n"
_HOW_TO_GET = {
    "initdb": "install PostgreSQL, as with `apt-get install postgresql`",
    "meilisearch": "run `micromamba create --prefix ./.tools --channel conda-forge actionlint meilisearch=1.5.1`",
}


def need(program):
    """The program's path. Skips the test where it is missing, but never in CI."""
    path = shutil.which(program)
    if path is None:
        message = f"{program} is not installed; .ci/run installs it"
        if program in _HOW_TO_GET:
            message += f", or {_HOW_TO_GET[program]}"
        _skip_outside_ci(message)
    return path


def need_npm_packages(folder="tests"):
    """The folder's node_modules. Skips the test where that or Node is missing, but never in CI."""
    need("node")
    modules = ROOT / folder / "node_modules"
    if not modules.is_dir():
        _skip_outside_ci(f"the npm packages of {folder} are not installed; `make test` installs them, if npm is there")
    return modules


def need_mcp_1():
    """The Python that has version 1 of the MCP SDK. Skips the test where it is missing, but never in CI."""
    if not (ROOT / ".venv-mcp1/.installed").exists():
        _skip_outside_ci("version 1 of the MCP SDK is not installed; `make test` installs it")
    return ROOT / ".venv-mcp1/bin/python"


def _skip_outside_ci(message):
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)


def write(folder, files):
    """Writes name -> text (dedented) or bytes under `folder`, and returns it."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return Path(folder)


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def codes(self):
        """The diagnostics' codes, from `--format json`."""
        return [diagnostic["code"] for diagnostic in self.json["diagnostics"]]


def refusals(*arguments, cwd=None, env=None):
    """Runs the command in this process. An exception, which a user would see as a traceback, fails the test."""
    with contextlib.chdir(cwd or os.getcwd()):
        result = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
    return Ran(result.exit_code, result.stdout, result.stderr)


def run(*argv, cwd=None, env=None, timeout=300):
    """Runs a program in a process of its own. `env` goes on top of ours."""
    done = subprocess.run(
        list(map(str, argv)), cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, timeout=timeout
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def verify_target(make_catalog, files, keys=""):
    """The JSON report on a catalog whose Python target is tool.py. `keys` are more of the executor's, after a comma."""
    folder = make_catalog({"catalog.yml": f"executors: {{py: {{uses: python, target: tool{keys}}}}}", **files})
    return refusals("verify", "--catalog", folder, "--format", "json", "--jobs", "1").json


def topics(step, count):
    """The files of `count` topics, each of which sends the step."""
    return {f"topics/t{number}.yml": f"title: T\ncalls: {step}" for number in range(count)}


def _own_ports():
    """Ports that the system gives to no socket by itself, and that no other xdist worker uses."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = list(range(20_000 + worker, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))))
    # Another run of the tests may be under way.
    random.SystemRandom().shuffle(ports)
    return itertools.cycle(ports)


_PORTS = _own_ports()


def free_port():
    """A port that is still free when a server that starts slowly comes to use it."""
    while True:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", next(_PORTS)))
            return probe.getsockname()[1]


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serving(*arguments, port, **options):
    """Runs Python with `arguments` until the block ends, and enters it once `port` takes connections."""
    with subprocess.Popen([sys.executable, *map(str, arguments)], **options) as process:
        try:
            wait_for(lambda: listens(port), f"port {port}")
            yield process
        finally:
            process.kill()
