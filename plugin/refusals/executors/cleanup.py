"""A process that cleans up after a run, however the run ends: it waits for its standard input to close.

It is run by path, and imports nothing of ours.
"""

import contextlib
import os
import shutil
import signal
import stat
import sys
import time

# In the run's folder: a line with the id of each process group as it starts, and with its negative as it ends.
LEDGER = "processes"


def kill_group(leader: int) -> None:
    """Stops a process that leads its own group, and all of the group."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
        return
    import psutil

    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(leader)
        for process in (*parent.children(recursive=True), parent):
            with contextlib.suppress(psutil.Error):
                process.kill()


def sweep(marker: str) -> None:
    """Stops the processes that left their group: they still carry the run's variable."""
    import psutil

    for _ in range(50):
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
    shutil.rmtree(folder, ignore_errors=True)
    if not os.path.lexists(folder) or os.path.islink(folder):
        return
    # Tools leave read-only folders behind.
    with contextlib.suppress(OSError):
        os.chmod(folder, stat.S_IRWXU)
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files) if sys.platform == "win32" else folders:
            if not os.path.islink(path := os.path.join(parent, name)):
                with contextlib.suppress(OSError):
                    os.chmod(path, stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def main(marker: str, folder: str) -> None:
    import psutil  # noqa: F401  Loaded while the run is busy, so that the end is quick.

    sys.stdin.buffer.read()
    leaders: set[int] = set()
    with contextlib.suppress(OSError), open(os.path.join(folder, LEDGER)) as ledger:
        for number in map(int, ledger):
            (leaders.add if number > 0 else leaders.discard)(abs(number))
    for leader in leaders:
        kill_group(leader)
    sweep(marker)
    remove_tree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
