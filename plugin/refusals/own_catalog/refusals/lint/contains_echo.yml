title: The quoted words only echo the call
contains: which any refusal may echo
why: >-
  Tools repeat their input in all kinds of errors. Text that `before` itself sends would match a refusal for any reason,
  so it proves little.
fix: Quote the words that the tool uses for this reason.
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
