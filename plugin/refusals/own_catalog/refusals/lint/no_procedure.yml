title: A detour has no procedure
contains: has no procedure
why: >-
  `kind: detour` and `kind: reclassify` tell the caller that correcting the call is not enough. The caller then needs to
  know which steps to take.
fix:
  - "Add `procedure`: the steps, in order."
  - If correcting the call is enough, remove `kind`.
landed: nothing
see: [topic.reading#ignoring]
files:
  catalog/refusals/local_changes.yml: |
    title: Local changes are in the way
    contains: would be overwritten
    kind: detour
    why: Switching would lose work that is not committed.
    fix: Commit your work first.
    landed: nothing
    before: git switch feat
    after: [git stash, git switch feat]
before: refusals check --strict
after:
  files:
    catalog/refusals/local_changes.yml: |
      title: Local changes are in the way
      contains: would be overwritten
      kind: detour
      why: Switching would lose work that is not committed.
      procedure:
        - Run git stash.
        - Switch to the branch.
        - Run git stash pop.
      landed: nothing
      before: git switch feat
      after: [git stash, git switch feat]
