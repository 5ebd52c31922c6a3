title: A file cannot be written
why: >-
  The folder is read-only, the disk is full, or there is a file where a folder is needed. The diagnostic names the path
  and gives the reason.
fix: Remove the cause or choose another folder, then run the command again.
landed: Files that the command wrote before this one stay. None is left half written.
see: [refusal.unreadable_file, refusal.name_collision]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
  build: |
    A file, where a folder is needed.
before:
  run: refusals export build/errors --no-verify
  expect:
    contains: cannot write this file
after: refusals export out/errors --no-verify
