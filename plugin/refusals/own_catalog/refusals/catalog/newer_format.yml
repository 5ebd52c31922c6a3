title: A newer version of refusals wrote this
contains: this version of refusals reads up to
why: >-
  A catalog, a recording and a published site each state a `format_version`. An older version of refusals would misread
  keys that it does not know, so it stops.
fix:
  - Upgrade `mkdocs-refusals`, from the same source that you installed it from.
  - If you changed `format_version` yourself, restore it or remove it. It is not the version of your tool.
landed: nothing
files:
  catalog/catalog.yml: |
    format_version: 3
    executors:
      git: {uses: cli, refuses_with: [128]}
before: refusals check
after:
  files:
    catalog/catalog.yml: |
      executors:
        git: {uses: cli, refuses_with: [128]}
