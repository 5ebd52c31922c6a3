"""Writes the file of a new entry, for the commands `new`, `import` and `probe`.

`draft` turns keys into the text of a file, and `naming` finds it a name. For an entry with an example, `observation`
records a real refusal, `reason_keys` describes it, and `verification` runs the draft before it is written. `finishing`
adds the example to an entry that has none, through `file_editing`.
"""
