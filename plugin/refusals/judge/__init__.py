"""Decides what replies show. Its functions are pure: they start no process, and open no socket.

Start with `claims`: the table of the facts that an entry can claim, each with its check.

1. `replies` reads a reply. `outcomes` decides whether it is ok, refused or broken, with the table in `crashes`.
2. The checks read the `evidence` of one run. Those of the wrong call are in `reasons`, `advice` and `landed`, and those
   of the right calls in `right_calls` and `guards`. Any step may have `expectations`.
3. `varying` finds what differs between two runs of an example, and `comparison` tells a change apart from that.
   `agreement` compares the runs of one example on several executors.
"""
