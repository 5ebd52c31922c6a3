title: This file is not read
why: >-
  Entries are the `.yml`, `.yaml` and `.md` files under `refusals/` and `topics/`. An entry that is anywhere else, or
  has another extension, would not be verified or published. Dotfiles and editors' backup files are ignored without a
  warning.
fix: Move or rename it. If it is not an entry, keep it outside those two folders.
landed: nothing
files:
  catalog/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
before:
  run: refusals check --strict
  expect:
    contains: this file is not read as an entry
after:
  - mkdir catalog/refusals
  - mv catalog/no_branch.yml catalog/refusals/
  - refusals check --strict
