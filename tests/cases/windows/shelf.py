"""Lends the book `atlas`, and refuses every other title."""

import sys
import time

title = sys.argv[1]
if title == "atlas":
    sys.exit(0)
if title == "wait":
    time.sleep(120)
sys.exit(f"No book is called <{title}>.\nAsk at the desk.")
