title: This name cannot be part of a URL
why: >-
  A file's stem, an alias and a section's id all become addresses. A name starts with a letter or a digit, and goes on
  with letters, digits, `_`, `.` and `-`.
fix: >-
  Rename it. If the tool's code has other characters, as `auth/user-not-found` has, put that in `code`. For a heading,
  end it with an id such as `{#limits}`.
landed: nothing
does_not_mean: "That the tool has to change its code: the name and the code need not be the same."
files:
  catalog/refusals/no branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
before:
  run: refusals check
  expect:
    contains: cannot be a name
after:
  - mv 'catalog/refusals/no branch.yml' catalog/refusals/no_branch.yml
  - refusals check
