title: The site's type URIs lead to another host
contains: so only their paths were checked
why: >-
  Type URIs are made from `base_url`, and `check --site` asks only the host that you name. It found the pages at their
  paths there, but cannot tell whether the URIs that your tool sends lead anywhere.
fix:
  - "For a preview, that is as it should be: leave out `--strict`."
  - Otherwise set `base_url` to the site's public root, and deploy again.
landed: nothing
does_not_mean: "That the type URIs are dead: they were not tried."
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
  catalog/catalog.yml: |
    base_url: https://docs.example/
    executors:
      git: {uses: cli, refuses_with: [128]}
setup:
  - mkdocs build --quiet
before: refusals check --strict --site http://127.0.0.1:${port}/
after:
  - files:
      catalog/catalog.yml: |
        base_url: ${env.SITE_URL}
        executors:
          git: {uses: cli, refuses_with: [128]}
    run: mkdocs build --quiet
  - refusals check --strict --site http://127.0.0.1:${port}/
