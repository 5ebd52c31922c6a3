title: The refusal does not say what landed
contains: this refusal does not say what landed
why: >-
  After a refusal, a caller must know whether any part of its call took effect. If it guesses wrong, it does the work
  twice or leaves it half done.
fix: "Add `landed: nothing`, or a sentence that says what was applied. With a `readback`, `refusals verify` checks it."
landed: nothing
see: [refusal.landed_untrue, topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    before: git switch feat
    after: git switch -c feat
before: refusals check --strict
after:
  files:
    catalog/refusals/no_branch.yml: |
      title: No such branch
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      fix: Add -c to create the branch.
      landed: nothing
      before: git switch feat
      after: git switch -c feat
