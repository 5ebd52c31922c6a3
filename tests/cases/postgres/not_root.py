"""Usage: not_root.py SANDBOX COMMAND...

PostgreSQL refuses to run as root. For root, this runs the command as `nobody`, who may write in SANDBOX/db.
"""

import os
import pwd
import sys
from pathlib import Path

sandbox = Path(sys.argv[1])
command = sys.argv[2:]
if os.getuid() == 0:
    nobody = pwd.getpwnam("nobody")
    (sandbox / "db").mkdir(exist_ok=True)
    os.chown(sandbox / "db", nobody.pw_uid, nobody.pw_gid)
    # The run's folder, which holds the sandbox, is closed to other users.
    for folder in (sandbox.parent, sandbox):
        os.chown(folder, -1, nobody.pw_gid)
        folder.chmod(folder.stat().st_mode | 0o010)
    os.setgroups([])
    os.setgid(nobody.pw_gid)
    os.setuid(nobody.pw_uid)
os.execvp(command[0], command)
