title: This path points outside its folder
why: >-
  `files` are written into the example's own temporary folder, and the page for a `type` is written into the site. An
  absolute path, a `..` or a symbolic link could overwrite a file somewhere else.
fix: >-
  Use a relative path with forward slashes. If the tool reads a file in the home folder, make the example's folder its
  home with the executor's `env`, as in `HOME: ${tmp}`.
landed: nothing
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    files: {../.gitignore: build}
    before: git switch feat
    after: git switch -c feat
before:
  run: refusals check
  expect:
    contains: is not a file inside the example's folder
after:
  files:
    catalog/refusals/no_branch.yml: |
      title: No such branch
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      fix: Add -c to create the branch.
      landed: nothing
      files: {.gitignore: build}
      before: git switch feat
      after: git switch -c feat
