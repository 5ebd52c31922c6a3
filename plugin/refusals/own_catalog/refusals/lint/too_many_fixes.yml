title: The refusal offers more than two fixes
why: >-
  A list under `fix` is a list of alternatives. A long one leaves the choice to the caller, who knows less than you do.
fix:
  - Keep the best one or two.
  - If they are steps to take in order, move them to `procedure`.
landed: nothing
see: [refusal.no_fix, topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix:
      - List the branches.
      - Check the spelling.
      - If it is new, add -c.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
before:
  run: refusals check --strict
  expect:
    contains: this refusal offers 3 fixes
after:
  files:
    catalog/refusals/no_branch.yml: |
      title: No such branch
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      procedure:
        - List the branches.
        - Check the spelling.
        - If it is new, add -c.
      landed: nothing
      before: git switch feat
      after: git switch -c feat
