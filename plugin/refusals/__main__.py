"""The command as `python -m refusals`."""

from refusals.cli import main

main(prog_name="refusals")
