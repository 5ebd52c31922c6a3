title: The change can break clients or links
why: >-
  Clients depend on codes, statuses, types and fields, and links point to entries and their sections. `refusals diff`
  fails when one of those is changed or removed. A change of wording is shown for review, and does not fail.
fix:
  - >-
    Stay compatible by adding the lines that the diagnostic suggests. For a rename, these are an alias and the old
    `code`. Instead of deleting an entry, mark it as `retired`.
  - If the breaking change is intended, add the suggested line to `accept_breaking` in `catalog.yml`, with your reason.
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
