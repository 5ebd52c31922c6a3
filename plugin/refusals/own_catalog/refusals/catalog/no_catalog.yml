title: There is no catalog here
contains: there is no catalog.yml in
why: >-
  A catalog is a folder that contains `catalog.yml`. Commands look for it in `catalog`, under the working folder, and
  then in the folder that `mkdocs.yml` names. They do not search parent folders.
fix:
  - >-
    Run the command from the project's root, or name the folder with `--catalog DIR`. In `mkdocs.yml`, set the plugin's
    `catalog`.
  - If the project has no catalog yet, run `refusals init`.
landed: nothing
does_not_mean: That the catalog is invalid. Nothing was read, which is why the exit status is 2 and not 1.
executor: empty
files:
  docs/errors/catalog.yml: |
    executors:
      git: {uses: cli, refuses_with: [128]}
before: refusals check
after: refusals check --catalog docs/errors
