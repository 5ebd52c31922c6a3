title: There is no such key
why: >-
  A misspelt key that was ignored would switch a check off without a word. Each kind of mapping takes its own keys only,
  so a real key at the wrong depth is unknown too.
fix:
  - Use one of the legal keys that the diagnostic lists. If the spelling is right, check the indentation.
  - To keep data of your own in the file, start its key with `x-`.
landed: nothing
see: [refusal.missing_key]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    befor: git switch feat
    after: git switch -c feat
before:
  run: refusals check
  expect:
    contains: has no key "befor"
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
