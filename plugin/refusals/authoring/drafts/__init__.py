"""Writes the file of a new entry, for the commands `new`, `import` and `probe`.

Start at `pairs.draft_from_pair`, which turns a wrong call, its reply and a right call into a verified entry.

- `observation` describes the reply, with `message_templates`. `matching` finds an entry that describes it already.
- `reason_keys` words the entry, with `headlines`. `naming` finds it a free name, and `credentials` keeps secrets out.
- `draft` turns keys into a file, and `finishing` adds them to an entry with no example. Both use `entry_text`.
"""
