title: The call is broken, which is not a refusal
why: >-
  A refusal is an error that the tool returns on purpose. These prove nothing about the entry, so they never count as a
  refusal: a crash, a timeout, a missing program, a server that does not start, an undocumented 3xx or 5xx, and an
  exit code or exception that is not in `refuses_with`.
fix:
  - Read the reason and the reply, then fix the call, the executor or the tool.
  - >-
    If this is how the tool refuses, declare it. For an exit code on `cli` or an exception on `python`, set
    `refuses_with` on the executor. For a 3xx or 5xx, set `status` on the entry. For a JSON-RPC error, set
    `channel: protocol`. For an MCP server's 401 or 403, set `channel: http`.
landed: The example's calls were sent to the tool, up to the one that failed.
does_not_mean: That the entry is wrong. A broken call does not show whether it is right or wrong.
body: |
  | The reason | What to check |
  | --- | --- |
  | A program was not found | No shell runs the command, so there is no `cd` and no `NAME=value`: use the executor's `cwd` and `env`. For your own script, start its path with `${catalog}` |
  | The tool did not run | Its interpreter looked for the script in the example's empty folder. Start the path with `${catalog}`, or set `cwd` |
  | Preloading failed | `preload` takes installed modules, each named as in an `import` statement |
  | A module cannot be imported | It must be installed, or be in the catalog's folder or that folder's parent. For another place, set `PYTHONPATH` in `env` |
  | The server does not start, or is not ready | It starts in the example's empty folder: try `cwd: ${catalog}/..`. Use `${port}` in both `start` and `url`. A slow server needs a higher `start_timeout` |
  | The call timed out | Look for a prompt or a lock that the call is waiting for, or raise the executor's `timeout` |
  | A redirect | Redirects are not followed. Send the request to the final address, and check whether it needs a trailing slash. If the redirect is the right answer, state its status in the step's `expect` |
  | It crashed with a traceback or a stack trace | Make the tool catch the exception and print a message. To document the crash itself, quote the exception's name in `contains` |
  | A fastmcp tool says "Error calling tool" | It raised another exception than `ToolError`. If it refuses this way on purpose, quote those three words in `contains` |
  | An MCP tool says only "Error executing tool" | The SDK hid the message of an exception. Return a result with `isError` |
see: [refusal.setup_failed, topic.reading#examples]
examples:
  - title: An exit code that the executor does not know
    files:
      catalog/catalog.yml: |
        executors:
          greet: {uses: cli}
      catalog/refusals/no_name.yml: |
        title: No name was given
        message: Give a name.
        files:
          greet.sh: |
            [ -n "$1" ] || { echo 'Give a name.'; exit 64; }
            echo "Hello, $1."
        before: sh greet.sh
        after: sh greet.sh Ada
    before:
      run: refusals verify
      expect:
        contains: it exited with code 64
    after:
      files:
        catalog/catalog.yml: |
          executors:
            greet: {uses: cli, refuses_with: [64]}
  - title: A program that is not on PATH
    files:
      catalog/catalog.yml: |
        executors:
          greet: {uses: cli, refuses_with: [64]}
      catalog/refusals/no_name.yml: |
        title: No name was given
        message: Give a name.
        files:
          greet.sh: |
            [ -n "$1" ] || { echo 'Give a name.'; exit 64; }
            echo "Hello, $1."
        before: greet.sh
        after: greet.sh Ada
    before:
      run: refusals verify
      expect:
        contains: the program "greet.sh" was not found
    after:
      files:
        catalog/refusals/no_name.yml: |
          title: No name was given
          message: Give a name.
          files:
            greet.sh: |
              [ -n "$1" ] || { echo 'Give a name.'; exit 64; }
              echo "Hello, $1."
          before: sh greet.sh
          after: sh greet.sh Ada
  - title: A misspelt tool
    executor: shop
    files:
      catalog/refusals/out_of_stock.yml: |
        title: Not enough in stock
        before: {tool: ordr, args: {item: pen, count: 5}}
        after: {tool: order, args: {item: pen, count: 2}}
    before:
      run: refusals verify
      expect:
        contains: ordr
    after:
      files:
        catalog/refusals/out_of_stock.yml: |
          title: Not enough in stock
          before: {tool: order, args: {item: pen, count: 5}}
          after: {tool: order, args: {item: pen, count: 2}}
