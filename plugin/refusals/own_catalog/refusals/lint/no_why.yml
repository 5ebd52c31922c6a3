title: The refusal does not say why
contains: this refusal does not say why
why: >-
  If a caller is told only what to change, it will break the same rule in its next call. If it knows the reason, it can
  handle similar cases too.
fix: "Add `why`: the rule behind the refusal, in a sentence or two."
landed: nothing
see: [refusal.no_fix, topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    fix: Add -c to create the branch.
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
