title: The site returns the wrong page
why: >-
  Each type URI, and each Markdown, text and JSON version of a page, must return the entry that it names, with the
  catalog's code, status and type. An old deployment fails this check. So does a host that answers every unknown path
  with its home page.
fix:
  - Deploy the site that this catalog builds.
  - Make the host serve each file as it is, with no fallback page.
landed: nothing
see: [refusal.site_unreachable]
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
  - files:
      catalog/refusals/no_branch.yml: |
        title: No such branch
        code: fatal
        contains: invalid reference
        why: git switch only moves to a branch that exists.
        fix: Add -c to create the branch.
        landed: nothing
        before: git switch feat
        after: git switch -c feat
    note: The catalog is changed, but the site is not deployed again.
before:
  run: refusals check --site http://127.0.0.1:${port}/
  expect:
    contains: and the catalog has
after:
  - mkdocs build --quiet
  - refusals check --site http://127.0.0.1:${port}/
