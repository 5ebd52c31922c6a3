"""Decides what replies show. Its functions are pure: they start no process, and open no file or socket.

- `replies` and `reply_text` read a reply. `outcomes` decides whether it is ok, refused or broken, with `crashes`.
- `claims` has the table of the facts that an entry can claim. Each fact's check is a function of the `evidence`, in
  `reasons` (with `echoes`) or `landed`.
- The other checks of one run are `advice`, `locks`, `guards`, `arguments`, `expectations` and `successes`.
- `agreement` compares the runs of one example on several executors.
- `varying` finds what differs between two runs of an example, and `comparison` tells a change apart from that.
"""
