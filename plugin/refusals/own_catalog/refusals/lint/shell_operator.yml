title: No shell runs this command
contains: no shell runs this command
why: >-
  A command is split into arguments and run directly. `&&`, `|`, `;` and `>` are passed to the program as ordinary
  arguments, so the step does not do what it seems to do.
fix:
  - Use a list of steps instead of `&&`, `files` instead of `>`, and `stdin` instead of `|`.
  - "If you need a shell, call one: `sh -c '…'`. If the operator is meant as an argument, quote it."
landed: nothing
see: [topic.reading#ignoring]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    setup: git init && git add .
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
      setup: [git init, git add .]
      before: git switch feat
      after: git switch -c feat
