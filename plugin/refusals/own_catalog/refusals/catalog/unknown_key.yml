title: There is no such key
why: >-
  If a misspelt key were ignored, it would silently turn a check off. Each kind of mapping accepts only its own keys, so
  a valid key at the wrong level of nesting is also unknown.
fix:
  - Use one of the valid keys that the diagnostic lists. If the spelling is right, check the indentation.
  - To keep your own data in the file, start its key with `x-`.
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
