title: Everyday commands
executors:
  shell: {uses: cli, guards: [--no-clobber], timeout: 2, refuses_with: [1, 2]}
