from refusals.cli import main

main(prog_name="refusals")
