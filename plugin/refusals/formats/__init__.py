"""Reads files that were written for other programs: OpenAPI documents and lists of error codes.

Each format that `refusals import` accepts has one reader module here, with two functions:

    def recognises(file: InputFile) -> bool
    def read(file: InputFile) -> CodeList

The readers are `openapi`, `markdown_page`, `protobuf`, `code_lines`, `records`, `csv_table` and `workbook`. To add a
format, write one more such module and add it to `READERS` in `importers/readers.py`. A reader knows nothing about
catalogs or drafts.

The other modules are what the readers share: `input_file` and `code_lists` hold those two types, `parsing` turns JSON
and YAML into `documents` that know their lines, and `error_bodies` finds the code and message in an error's JSON.
`code_shapes` tells what a code looks like, `code_column` uses that to choose a column, and `plausibility` uses it to
refuse a file that lists no errors. `placeholders` rewrites those of other programs as ours.
"""
