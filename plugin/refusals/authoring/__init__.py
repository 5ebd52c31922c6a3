"""The commands that write entries: `init`, `new`, `importing` and `probe`. They write them through `drafts`."""
