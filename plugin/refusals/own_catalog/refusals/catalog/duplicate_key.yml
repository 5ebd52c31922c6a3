title: A key is set twice
why: >-
  Most YAML parsers keep the last value and discard the first, so a claim or a step would not be checked. In a `.md`
  entry, the text after the front matter is already the `body`.
fix: Keep one of the two. For several values, write one key with a list. For several wrong calls, use `examples`.
landed: nothing
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
    after: git branch --show-current
before:
  run: refusals check
  expect:
    contains: is already set on line
after:
  files:
    catalog/refusals/no_branch.yml: |
      title: No such branch
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      fix: Add -c to create the branch.
      landed: nothing
      before: git switch feat
      after:
        - git switch -c feat
        - git branch --show-current
