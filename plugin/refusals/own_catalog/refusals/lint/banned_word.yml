title: The entry uses a banned word
contains: is on the catalog's list of banned words
why: >-
  `lint.banned` in `catalog.yml` lists the words and phrases that your team does not want in its errors. Code spans and
  the addresses of links are not searched.
fix: Remove the word, or rewrite the sentence. If the word is a name, put it in backticks.
landed: nothing
see: [topic.reading#ignoring]
files:
  catalog/catalog.yml: |
    executors:
      git: {uses: cli, refuses_with: [128]}
    lint: {banned: [simply]}
  catalog/refusals/no_branch.yml: |
    title: No such branch
    contains: invalid reference
    why: git switch only moves to a branch that exists.
    fix: Simply add -c to create the branch.
    landed: nothing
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
      before: git switch feat
      after: git switch -c feat
