title: The site does not answer at this address
why: >-
  `check --site` and `guide --from` first fetch `catalog.json` from the address that you give. Then they fetch the
  entries' pages, or their Markdown, text or JSON versions. One of those files was missing or was not what a catalog
  publishes, or the request got no answer.
fix:
  - >-
    Give the address of the folder that contains `catalog.json`. Include the repository's name and the plugin's
    `prefix`, if the address has them.
  - If only some entries are missing, deploy the site again. A new deployment can take some minutes to appear.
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
