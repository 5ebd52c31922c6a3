"""Refuses a missing file, and gives its path in the forms that tools use."""

import json
import sys
from pathlib import Path

path = Path(sys.argv[1]).absolute()
if not path.exists():
    print(json.dumps({"path": str(path), "program": str(Path(__file__))}, indent=2))
    sys.exit(f"Cannot read «{path.name}»\n{path}\n{str(path)!r}\n{path.as_posix()}\n{path.parent.parent.as_uri()}")
