"""The code that runs inside a worker process, where a Python target is loaded. Start with `protocol`.

A worker is forked for every sandbox, and each import makes a fork slower. So this package imports only the standard
library, and those modules of ours that do the same.
"""
