title: An ignore is no longer needed
why: >-
  An ignore that has no effect now could hide a real problem later. This diagnostic is reported for a code in
  `lint.ignore` that is not a lint rule or that nothing triggers, for a line of `accept_breaking` that matches no
  change, and for a `coverage --ignore` that matches no code.
fix: Remove it. If it was meant to match something, correct its spelling.
landed: nothing
see: [topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
    lint: {ignore: [no_why]}
before:
  run: refusals check --strict
  expect:
    contains: the rule no_why is ignored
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
