title: Someone else had the document open
status: 423
message: Another editor holds the lock on {doc}.
why: Version 1.0 let one editor into a document at a time. Edits now carry [a guard](topic.editing#guards) instead.
fix: Upgrade to 1.1 or later, and send `if_text` with each edit.
landed: nothing
tags: [documents, concurrency]
retired: {since: "1.1", use: refusal.guard_mismatch}
