title: The quoted text only repeats the call
contains: which any refusal may echo
why: >-
  Tools repeat their input in many kinds of errors. Text that `before` itself sends could match a refusal that has any
  cause, so it proves little.
fix: Quote the part of the message that is specific to this error.
landed: nothing
see: [refusal.wrong_words, topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: feat
    why: git switch only moves to a branch that exists.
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
