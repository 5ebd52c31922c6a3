import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from kit import need, write


@dataclass
class Repo:
    folder: Path

    def git(self, *arguments):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files=None):
        write(self.folder, files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "A change")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """An empty repository on the branch main, which no setting of this machine reaches."""
    need("git")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")
    made = Repo(tmp_path / "project")
    made.folder.mkdir()
    made.git("init", "-q", "-b", "main")
    return made
