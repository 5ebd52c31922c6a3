title: A file cannot be read
why: >-
  The file is missing, is a broken symbolic link, or is not a regular file, or this user has no permission to read it.
  The diagnostic gives the operating system's reason.
fix: Check the path, which is relative to the working folder, and the file's permissions.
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
