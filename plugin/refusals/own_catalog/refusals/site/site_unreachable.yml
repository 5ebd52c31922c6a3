title: The site does not answer at this address
why: >-
  `check --site` and `guide --from` start from `catalog.json` at the address that you give, and then fetch the entries'
  pages or twins. One of those was missing, was not what a catalog publishes, or got no answer.
fix:
  - >-
    Give the address under which `catalog.json` stands, with the repository's name and the plugin's `prefix` if there
    are any.
  - If only some entries are missing, deploy the site again. A new deploy can take some minutes to show.
landed: nothing
see: [refusal.wrong_page]
executor: site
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
  - mkdocs build --quiet
before:
  run: refusals check --site http://127.0.0.1:${port}/docs/
  expect:
    contains: answered 404
after: refusals check --site http://127.0.0.1:${port}/
