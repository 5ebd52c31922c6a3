import shutil
import sys

import pytest

from kit import ROOT

sys.path.insert(0, str(ROOT))


@pytest.fixture
def checkout(tmp_path):
    """A copy of the showcase and its tools, to change. The copied Backoffice raises from the copied catalog."""
    shutil.copytree(ROOT / "catalog", tmp_path / "catalog")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("node_modules"))
    return tmp_path
