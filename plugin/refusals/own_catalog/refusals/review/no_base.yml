title: There is nothing to compare with
why: >-
  `refusals diff` compares the catalog with a git ref or with another folder. If you give no base, it needs a repository
  that has the history of the default branch. CI systems often clone only the last commit.
fix:
  - "Fetch the history. With GitHub's `actions/checkout`, set `fetch-depth: 0`."
  - Give a ref that exists, or a folder that contains the earlier catalog.
landed: nothing
does_not_mean: That there is a breaking change. Nothing was compared, which is why the exit status is 2 and not 1.
see: [refusal.breaking_change]
executor: git
files:
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
setup:
  - git init -q -b main
  - git add .
  - git commit -q -m 'Start the catalog'
before:
  run: refusals diff mian
  expect:
    contains: mian
after: refusals diff main
