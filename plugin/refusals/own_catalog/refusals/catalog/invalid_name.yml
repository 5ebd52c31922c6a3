title: This name cannot be part of a URL
why: >-
  A file's name without its extension, an alias and a section's id all become parts of URLs. A name must start with a
  letter or a digit. The rest may contain letters, digits, `_`, `.` and `-`.
fix: >-
  Rename it. If the tool's code has other characters, as in `auth/user-not-found`, put the code in `code`. For a
  heading, add an id such as `{#limits}` at its end.
landed: nothing
does_not_mean: That the tool must change its code. The name and the code can differ.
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
