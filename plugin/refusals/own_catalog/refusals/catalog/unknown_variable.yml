title: This variable is not defined
why: >-
  `${name}` is a value that an earlier step saved, or one of `tmp`, `catalog`, `python`, `port`, `port2`, `port3` and so on.
  No shell is used, so environment variables are read only if you write `${env.NAME}`.
fix:
  - "`save` the value in an earlier step, or write `${env.NAME}` for an environment variable."
  - For a literal `${`, write `$${`.
landed: nothing
see: [refusal.unset_variable, refusal.nothing_saved]
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c ${BRANCH}
before:
  run: refusals check
  expect:
    contains: is not a variable here
after:
  files:
    catalog/refusals/no_branch.yml: |
      title: No such branch
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      fix: Add -c to create the branch.
      landed: nothing
      before: git switch feat
      after: git switch -c ${env.BRANCH}
