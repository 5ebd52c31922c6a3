title: The refusal does not say what to do next
contains: this refusal gives no way forward
why: >-
  Without a next step, an agent guesses or sends the same call again. A `fix`, a `procedure` and `retry: later` each
  count as a next step.
fix: "Add `fix`: what to do next, even if that is to stop and tell someone."
landed: nothing
see: [refusal.too_many_fixes, topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    landed: nothing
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
