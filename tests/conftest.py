import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kit import CLI_CATALOG, ROOT, write

pytest_plugins = ["fixtures.acme", "fixtures.drafts", "fixtures.generated", "fixtures.git", "fixtures.sites"]
# Left out and not skipped, because a skip means that a program is missing.
collect_ignore = [] if sys.platform == "win32" else ["windows/test_on_windows.py"]

# The programs that .ci/run installs, and those of this environment even if it is not activated.
_PROGRAMS = (Path(sys.executable).parent, ROOT / "tests/node_modules/.bin", ROOT / ".tools/bin")
# Debian keeps PostgreSQL's server programs off the PATH.
_POSTGRESQL = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
os.environ["PATH"] = os.pathsep.join([*map(str, _PROGRAMS), os.environ["PATH"], *map(str, _POSTGRESQL)])
# Without a bytecode cache, each of the hundreds of commands that the tests run would compile our source again.
for _name in ("SITE_URL", "GITHUB_WORKSPACE", "PYTEST_ADDOPTS", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(_name, None)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def make_catalog(tmp_path):
    """Writes files into tmp_path/catalog. Unless one is given, catalog.yml has a single cli executor."""
    return lambda files: write(tmp_path / "catalog", {"catalog.yml": CLI_CATALOG, **files})


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, because a test spends some of its time waiting for a server or a browser."""
    return (os.cpu_count() or 1) + 1
