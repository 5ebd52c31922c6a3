title: The refusal is too long
why: >-
  An agent gets `message`, `does_not_mean`, `landed`, `fix` and `procedure` with every refusal. In a long refusal, the
  next step is hard to find. Together these keys may have 120 words, or the catalog's `lint.max_words`. `why` is counted
  separately, with the same limit.
fix:
  - Move the background into `body` or a topic, which a reader can ask for.
  - Raise `lint.max_words` in `catalog.yml`.
landed: nothing
see: [topic.reading#ignoring]
files:
  catalog/catalog.yml: |
    executors:
      git: {uses: cli, refuses_with: [128]}
    lint: {max_words: 20}
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Add -c to create the branch. A branch is a name for a commit, which moves on with each new commit.
    landed: nothing
    before: git switch feat
    after: git switch -c feat
before:
  run: refusals check --strict
  expect:
    contains: and the limit is 20
after:
  files:
    catalog/refusals/no_branch.yml: |
      title: No such branch
      contains: invalid reference
      why: git switch only moves to a branch that exists.
      fix: Add -c to create the branch.
      body: A branch is a name for a commit, which moves on with each new commit.
      landed: nothing
      before: git switch feat
      after: git switch -c feat
