"""`refusals import FILE.har`: turns recorded requests into entries, and verifies them on a server that we start.

Start at `run`. In the order of the work:

- `recorded_calls` keeps the requests to the API, and tells accepted from refused ones. `steps` turns one into a step.
- `pairing` groups the refused calls, and finds the accepted call that follows each.
- `examples` writes a pair as an example, with variables for `saved_values` and for `credentials`.
- `replay` finds the earlier calls with which the example passes, and makes it as short as it can.
"""
