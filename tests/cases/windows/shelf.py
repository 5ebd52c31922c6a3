"""Lends the book `atlas`, and refuses every other title. An option chooses the encoding of the refusal."""

import sys
import time

title, *options = sys.argv[1:]
if title == "atlas":
    sys.exit(0)
if title == "wait":
    time.sleep(120)
if options:
    sys.stderr.reconfigure(encoding=options[0].removeprefix("--"))
sys.exit(f"No book is called <{title}>.\nAsk at the desk.")
