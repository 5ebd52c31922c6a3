"""Reads files that were written for other programs: OpenAPI documents, lists of error codes and HAR files.

Each list that `refusals import` accepts has one reader module here, with two functions:

    def recognises(file: InputFile) -> bool
    def read(file: InputFile) -> CodeList

The readers are `openapi`, `markdown_page`, `protobuf`, `code_lines`, `records` and `csv_table`. To add a format, write
one more such module and add it to `READERS` in `authoring/importing/plan.py`. A reader knows nothing about drafts.

They share `code_lists`, which has those two types; `documents`, for JSON and YAML that know their lines; `guesses`
about what is a code; and `error_bodies`, which finds the code and message in an error's JSON. `placeholders` rewrites
those of other programs as ours. `har` reads recorded requests.
"""
