title: A call does not pass the values that its entry takes
why: >-
  A refusal takes one value for each placeholder and each field of its entry. `refusals coverage` found a call that
  leaves one out, or passes another. That call would raise a `TypeError` in place of the refusal.
fix: Pass the values that the diagnostic lists, or change the entry's placeholders and `fields`.
landed: nothing
see: [refusal.undocumented_code]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    message: No branch is called {branch}.
    skip: It is only an example.
  tool.py: |
    raise catalog.refuse("no_branch", brnach=name)
before:
  run: refusals coverage tool.py
  expect:
    contains: has no placeholder or field "brnach"
after:
  files:
    tool.py: |
      raise catalog.refuse("no_branch", branch=name)
  run: refusals coverage tool.py
