title: The search found no code at all
why: >-
  A search that finds nothing would look like full coverage. It is much more likely that the path, the regex or the
  command is wrong.
fix: >-
  Check the paths, which are relative to the working folder. Put the value of `--regex` in single quotes, and make its
  first group match the code.
landed: nothing
see: [refusal.undocumented_code]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
  tool.py: |
    fail("no_branch")
before:
  run: refusals coverage tool.py --regex 'error\("(\w+)"'
  expect:
    contains: the regex finds no code
after: refusals coverage tool.py --regex 'fail\("(\w+)"'
