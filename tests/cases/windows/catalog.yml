title: Commands on Windows
executor: shell
executors:
  shell: {uses: cli}
  own_path:
    uses: cli
    # Windows itself calls this variable PATH or Path, and either must be replaced.
    env: {path: "${catalog}\\bin", SHELF_PYTHON: "${python}"}
  impatient: {uses: cli, timeout: 4, env: {SHELF_PYTHON: "${python}"}}
  web:
    uses: http
    start: ${catalog}\bin\serve ${port}
    url: http://127.0.0.1:${port}
    env: {SHELF_PYTHON: "${python}"}
