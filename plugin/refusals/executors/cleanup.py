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
from collections.abc import Collection

# A file in the run's folder. Each line is one of the events below, and the id of a process group.
PROCESS_LOG = "processes"
STARTED = "started"
IS_SERVER = "server"
IS_SERVICE = "service"
ENDED = "ended"
# How long a server has between SIGTERM and SIGKILL.
STOP_SECONDS = 2
_POLL_SECONDS = 0.005
# A process may start another while we search, so the search is repeated until it finds none.
_MAX_SEARCHES = 50


def kill_group(leader: int) -> None:
    """Kill a process that leads its own process group, and the rest of that group."""
    if sys.platform == "win32":
        _kill_tree(leader)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def terminate_group(leader: int) -> None:
    """Send SIGTERM to a whole process group, because a shell does not pass it on. Windows has no such signal."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGTERM)


def wait_for_groups(leaders: Collection[int], deadline: float) -> None:
    """Wait until all processes of these groups have ended, or until `time.monotonic` reaches the deadline."""
    while leaders and time.monotonic() < deadline and _any_is_running(leaders):
        time.sleep(_POLL_SECONDS)


def _any_is_running(leaders: Collection[int]) -> bool:
    import psutil

    if sys.platform != "win32":
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                # In a container, an orphan that has ended may stay a zombie for ever.
                if os.getpgid(pid) in leaders and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                    return True
    return False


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


def _running_groups(folder: str) -> dict[int, str]:
    """Return the leader of each process group that started and did not end, with its last event."""
    last_events = {}
    with contextlib.suppress(OSError, ValueError), open(os.path.join(folder, PROCESS_LOG)) as log:
        for line in log:
            # A full disk may have cut the last line short, and half an id is another process's.
            if line.endswith("\n"):
                event, leader = line.split()
                last_events[int(leader)] = event
    return {leader: event for leader, event in last_events.items() if event != ENDED}


def _stop_groups(groups: dict[int, str]) -> None:
    """Give the servers and services among these groups their time to stop, and then kill all of the groups."""
    servers = [leader for leader, event in groups.items() if event in (IS_SERVER, IS_SERVICE)]
    for leader in servers:
        terminate_group(leader)
    wait_for_groups(servers, time.monotonic() + STOP_SECONDS)
    for leader in groups:
        kill_group(leader)


def main(marker: str, folder: str) -> None:
    """Wait for the run to end, then stop its processes and remove its folder."""
    import psutil  # noqa: F401  Loaded while the run is busy, so that the end is quick.

    sys.stdin.buffer.read()
    groups = _running_groups(folder)
    # A tool may need its services until it has stopped.
    _stop_groups({leader: event for leader, event in groups.items() if event != IS_SERVICE})
    _stop_groups({leader: event for leader, event in groups.items() if event == IS_SERVICE})
    kill_marked(marker)
    remove_tree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
