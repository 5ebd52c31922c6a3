"""`refusals import FILE.har`: turns recorded requests into entries, and verifies them on a server that we start.

Start at `run`. In the order of the work:

- `api` chooses the executor, and keeps the requests to the API.
- `recorded_calls` tells accepted from refused ones, and follows jobs. `steps` turns one request into a step.
- `pairing` groups the refused calls, and finds the accepted call that follows each.
- `saved_values` and `state` find the earlier calls that a pair needs.
- `examples` writes those calls as an example, with `logins` and `secrets` in place of the credentials.
- `replay` verifies the example, and makes it as short as it can. `entries` adds the code and the words.
"""
