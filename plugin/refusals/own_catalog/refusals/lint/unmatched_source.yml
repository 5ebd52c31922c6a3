title: A glob in sources matches no file
contains: matches no file
why: >-
  `mkdocs serve` verifies an executor's examples again when one of its `sources` changes. With a glob that matches
  nothing, an edit of the tool goes unnoticed, and the pages still say that they are verified.
fix: Write the glob from the catalog's folder, so that a file beside that folder starts with `../`. It takes no variables.
landed: nothing
see: [topic.reading#ignoring]
files:
  src/tool.sh: exit 1
  catalog/catalog.yml: "executors: {local: {uses: cli, sources: src/*.sh}}"
before: refusals check --strict
after:
  files:
    catalog/catalog.yml: "executors: {local: {uses: cli, sources: ../src/*.sh}}"
  run: refusals check --strict
