"""Replaces a file in one step. The Python worker imports this module, so it needs the standard library only."""

import contextlib
import os
import stat


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file so that an interrupt or a full disk leaves the old one whole. Raises `OSError`.

    Missing folders are made, and an old file's permissions are kept. A symbolic link is replaced and not followed, so
    that no write leaves the folder. To follow one, pass its real path.
    """
    folder = os.path.dirname(os.path.abspath(path))
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".refusals-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(content)
        if os.path.isfile(path) and not os.path.islink(path):
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(temporary, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise
