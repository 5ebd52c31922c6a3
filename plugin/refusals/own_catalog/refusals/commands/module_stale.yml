title: A generated module is missing or out of date
why: >-
  The module that `refusals generate` would write now is not the one in the file, so the tool would send other words
  than the catalog has. An entry or a recording has changed, the file was edited or formatted, or it was written by
  another version of refusals.
fix: Run the same command without `--check`, and commit the file.
landed: nothing
see: [refusal.name_collision]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    skip: It is only an example.
before:
  run: refusals generate python --output errors.py --check
  expect:
    contains: this module has not been generated
after:
  - refusals generate python --output errors.py
  - refusals generate python --output errors.py --check
