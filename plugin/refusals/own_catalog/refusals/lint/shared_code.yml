title: Two entries cannot be distinguished
contains: no words tell this one from it
why: >-
  Entries may share a code, as long as each has its own message, quoted text or status. Otherwise the example of one
  entry would also pass for the other, and a reader cannot tell which page describes their error.
fix: Give this entry a `message` or `contains` that only its refusal has, or merge the two entries.
landed: nothing
see: [refusal.name_collision, topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    code: fatal
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
  catalog/refusals/branch_exists.yml: |
    title: The branch exists
    code: fatal
    why: Two branches cannot have one name.
    fix: Leave out -c.
    landed: nothing
    before: git switch -c main
    after: git switch main
before: refusals check --strict
after:
  files:
    catalog/refusals/branch_exists.yml: |
      title: The branch exists
      code: fatal
      contains: already exists
      why: Two branches cannot have one name.
      fix: Leave out -c.
      landed: nothing
      before: git switch -c main
      after: git switch main
