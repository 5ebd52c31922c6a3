title: The change breaks a promise
why: >-
  Clients branch on codes, statuses, types and fields, and links point to entries and their sections. `refusals diff`
  fails when one of those is changed or removed. New words are shown for review, and do not fail.
fix:
  - >-
    Keep the promise with the lines that the diagnostic offers: an alias and the old `code` for a rename, or `retired`
    in place of a deletion.
  - To break it on purpose, add the line that it offers to `accept_breaking` in `catalog.yml`, with your reason.
landed: nothing
see: [refusal.no_base, refusal.unused_ignore]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
setup:
  - cp -R catalog released
  - mv catalog/refusals/no_branch.yml catalog/refusals/branch_unknown.yml
before:
  run: refusals diff released
  expect:
    contains: this may be its new name
after:
  files:
    catalog/refusals/branch_unknown.yml: |
      title: No such branch
      aliases: [no_branch]
      code: no_branch
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      fix: Add -c to create the branch.
      landed: nothing
      before: git switch feat
      after: git switch -c feat
