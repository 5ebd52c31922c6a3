title: A link points to an unknown entry
why: >-
  `see`, `retired.use` and Markdown links refer to an entry by its id: `refusal.NAME` or `topic.NAME`, with an optional
  `#section`. An agent that follows a broken link gets no help.
fix:
  - Correct the id. `refusals guide` lists them all.
  - If the entry was renamed, list its old name in its `aliases`.
landed: nothing
see: [refusal.unknown_entry]
files:
  catalog/topics/branches.yml: |
    title: Branches
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    see: [branches]
    before: git switch feat
    after: git switch -c feat
before:
  run: refusals check
  expect:
    contains: there is no entry "branches"
after:
  files:
    catalog/refusals/no_branch.yml: |
      title: No such branch
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      fix: Add -c to create the branch.
      landed: nothing
      see: [topic.branches]
      before: git switch feat
      after: git switch -c feat
