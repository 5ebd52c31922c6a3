title: A file cannot be read
why: >-
  The file is missing, is a symbolic link to nothing, is not a regular file, or may not be read by this user. The
  diagnostic gives the system's reason.
fix: Check the path, which is taken from the working folder, and the file's permissions.
landed: nothing
see: [refusal.bad_encoding, refusal.unwritable_file]
files:
  codes.csv: |
    code,title
    no_branch,No such branch
before:
  run: refusals import errors.csv
  expect:
    contains: cannot read this file
after: refusals import codes.csv
