"""Stops processes and removes folders.

The supervisor also runs this file as a process of its own. That process waits until its standard input closes, which
happens however the run ends, even by SIGKILL, and then cleans up. It is run by path, so it imports nothing of ours.
"""

import contextlib
import os
import shutil
import signal
import stat
import sys
import time

# A file in the run's folder. It gets a line with the id of each process group as it starts, and a line with the
# negative of that id as it ends.
PROCESS_LOG = "processes"
# A process may start another while we search, so the search is repeated until it finds none.
_MAX_SEARCHES = 50


def kill_group(leader: int) -> None:
    """Kill a process that leads its own process group, and the rest of that group."""
    if sys.platform == "win32":
        _kill_tree(leader)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _kill_tree(pid: int) -> None:
    import psutil

    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (*parent.children(recursive=True), parent):
            with contextlib.suppress(psutil.Error):
                process.kill()


def kill_marked(marker: str) -> None:
    """Kill every process that has the environment variable `marker`. This finds those that left their group."""
    import psutil

    for _ in range(_MAX_SEARCHES):
        found = False
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if marker in process.environ():
                    found = True
                    process.kill()
        if not found:
            return
        time.sleep(0.02)


def remove_tree(folder: str) -> None:
    """Remove a folder and all that is in it, as far as that is possible. Never raises."""
    shutil.rmtree(folder, ignore_errors=True)
    if not os.path.lexists(folder) or os.path.islink(folder):
        return
    # Tools leave read-only folders behind.
    _make_writable(folder)
    for parent, folders, files in os.walk(folder):
        for name in folders:
            _make_writable(os.path.join(parent, name))
        # Only on Windows does a file's own mode prevent its removal.
        if sys.platform == "win32":
            for name in files:
                _make_writable(os.path.join(parent, name))
    shutil.rmtree(folder, ignore_errors=True)


def _make_writable(path: str) -> None:
    if not os.path.islink(path):
        with contextlib.suppress(OSError):
            os.chmod(path, stat.S_IRWXU)


def _running_groups(folder: str) -> set[int]:
    """Return the leaders of the process groups that started and did not end."""
    leaders: set[int] = set()
    with contextlib.suppress(OSError), open(os.path.join(folder, PROCESS_LOG)) as log:
        for line in log:
            number = int(line)
            if number > 0:
                leaders.add(number)
            else:
                leaders.discard(-number)
    return leaders


def main(marker: str, folder: str) -> None:
    """Wait for the run to end, then kill its processes and remove its folder."""
    import psutil  # noqa: F401  Loaded while the run is busy, so that the end is quick.

    sys.stdin.buffer.read()
    for leader in _running_groups(folder):
        kill_group(leader)
    kill_marked(marker)
    remove_tree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
