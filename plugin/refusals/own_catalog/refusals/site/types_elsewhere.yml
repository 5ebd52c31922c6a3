title: The site's type URIs point to another host
contains: so only their paths were checked
why: >-
  Type URIs are made from `base_url`, but `check --site` sends requests only to the host that you give. It found the
  pages at the right paths on that host. It cannot tell whether the URIs that your tool sends work.
fix:
  - For a preview, this is expected. Leave out `--strict`.
  - Otherwise set `base_url` to the site's public root, and deploy again.
landed: nothing
does_not_mean: That the type URIs do not work. They were not fetched.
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
