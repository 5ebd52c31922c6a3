title: Someone holds the lock
code: null
skip: The tool has no locks any more.
retired: {since: "2.0", use: refusal.stale}
