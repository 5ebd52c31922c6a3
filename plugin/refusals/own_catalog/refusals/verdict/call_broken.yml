title: The call broke, and that is not a refusal
why: >-
  A refusal is the tool saying no on purpose. A crash, a timeout, a missing program, a server that does not start, a
  redirect, an undocumented 5xx, and an exit code or exception that is not in `refuses_with` prove nothing about the
  entry, so they never count as one.
fix:
  - Read the reason and the reply, then mend the call, the executor or the tool.
  - >-
    If this is how the tool refuses, say so: `refuses_with` on the executor for an exit code or an exception, `status`
    on the entry for a 5xx, or `channel: protocol` for a JSON-RPC error.
landed: The calls up to the one that failed were sent, and no recording of this example was written.
does_not_mean: The entry's words are wrong. They were not compared.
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
