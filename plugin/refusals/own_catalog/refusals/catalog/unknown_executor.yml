title: There is no executor to run this on
why: >-
  An example runs on an executor that is defined under `executors` in `catalog.yml`. The executor's `uses` must be
  `python`, `cli`, `http`, `mcp`, the name of an installed executor, or `module:Class`.
fix:
  - >-
    Correct the name or `uses`. For an executor of your own, install its package, or keep its module in the catalog's
    folder or that folder's parent.
  - With several executors, set `executor` on the entry, or in `catalog.yml` as the default.
landed: nothing
see: [refusal.unfit_step]
examples:
  - title: A kind that does not exist
    files:
      catalog/catalog.yml: |
        executors:
          git: {uses: shell, refuses_with: [128]}
    before:
      run: refusals check
      expect:
        contains: no executor of the kind "shell"
    after:
      files:
        catalog/catalog.yml: |
          executors:
            git: {uses: cli, refuses_with: [128]}
  - title: Two executors, and no default
    files:
      catalog/catalog.yml: |
        executors:
          git: {uses: cli, refuses_with: [128]}
          api: {uses: http, app: api:app}
      catalog/refusals/no_branch.yml: |
        title: No such branch
        contains: invalid reference
        why: git switch only moves to a branch that exists.
        fix: Add -c to create the branch.
        landed: nothing
        before: git switch feat
        after: git switch -c feat
    before:
      run: refusals check
      expect:
        contains: this example has no executor to run on
    after:
      files:
        catalog/catalog.yml: |
          executor: git
          executors:
            git: {uses: cli, refuses_with: [128]}
            api: {uses: http, app: api:app}
