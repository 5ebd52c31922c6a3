# There is no base_url: this folder is installed with the package, and any site may mount it.
title: refusals diagnostics
summary: Every error and warning that refusals gives, with a wrong call that causes it and a right one that does not.
executor: local

# All of them run the real command. They differ in the small project that an example starts from.
executors:
  empty: &command
    uses: cli
    code_regex: '^(?:error|warning)\[(\w+)\]'
    # A fix must leave no warning either.
    refused_if: contains(text, 'warning[')
    every_refusal: {contains: ["= fix: ", "= more: refusals explain "], lacks: Traceback}
    guards: [--strict]
    readback: sh -c 'find . -type f ! -path "./.git/*" ! -path "./site/*" -exec cksum {} + | sort -k 3'
    timeout: 120

  local:
    <<: *command
    files: &git_catalog
      catalog/catalog.yml: |
        executors:
          git: {uses: cli, refuses_with: [128]}

  git:
    <<: *command
    files: *git_catalog
    # The same commit on every machine, whatever the user has configured.
    env:
      GIT_CONFIG_GLOBAL: /dev/null
      GIT_CONFIG_NOSYSTEM: "1"
      GIT_AUTHOR_NAME: Example
      GIT_AUTHOR_EMAIL: git@example.org
      GIT_AUTHOR_DATE: 2026-01-01T00:00:00Z
      GIT_COMMITTER_NAME: Example
      GIT_COMMITTER_EMAIL: git@example.org
      GIT_COMMITTER_DATE: 2026-01-01T00:00:00Z

  shop:
    <<: *command
    env: {PYTHONDONTWRITEBYTECODE: "1", SHOP_REGION: null}
    files:
      catalog/catalog.yml: |
        executors:
          shop: {uses: python, target: shop, code_at: json.code}
      shop.py: |
        from refusals import Refused

        stock = {"ink": 9, "pen": 3}
        PRICE = 2


        def order(item, count, if_price=PRICE):
            if item not in stock:
                raise Refused("unknown_item", f"We do not sell {item}.")
            if if_price != PRICE:
                raise Refused("price_changed", f"The price is now {PRICE}.")
            if count > stock[item]:
                raise Refused("out_of_stock", f"Only {stock[item]} left.", left=stock[item])
            stock[item] -= count
            return {"left": stock[item]}


        def order_all(counts):
            return [order(item, count) for item, count in counts.items()]


        def list_stock():
            return stock


        def search(text):
            if len(text) < 2:
                raise Refused("short_search", "Search for two letters or more.")
            return [item for item in stock if text in item]

  api:
    <<: *command
    env: {API_KEY: k-87654321, STAGING_URL: null}
    files:
      catalog/catalog.yml: |
        executors:
          api: {uses: http, app: api:app}
      api.py: |
        def app(environ, start_response):
            found = environ["PATH_INFO"] == "/docs/1" and not environ["QUERY_STRING"]
            start_response("200 OK" if found else "404 Not Found", [("Content-Type", "text/plain")])
            return [b"Welcome." if found else b"No document has this id."]

  mcp:
    <<: *command
    files:
      catalog/catalog.yml: |
        executors:
          notes:
            uses: mcp
            command: ${python} ${catalog}/../notes.py
      notes.py: |
        from mcp.server import MCPServer
        from mcp.types import CallToolResult, TextContent

        server = MCPServer("notes", log_level="CRITICAL")


        @server.tool()
        def read_note(name: str, lines: int = 10) -> CallToolResult:
            text = "Hello." if name == "welcome" else f"No note is called {name}."
            return CallToolResult(content=[TextContent(type="text", text=text)], is_error=name != "welcome")


        server.run()

  # `http` only so that the examples wait for the server, which stands in for the site's host.
  site:
    <<: *command
    uses: http
    start: ${python} -m http.server ${port} --bind 127.0.0.1 --directory site
    url: http://127.0.0.1:${port}
    env: {SITE_URL: "http://127.0.0.1:${port}/", NO_PROXY: 127.0.0.1, no_proxy: 127.0.0.1}
    files:
      <<: *git_catalog
      docs/index.md: Home
      mkdocs.yml: |
        site_name: Git's errors
        plugins:
          - refusals: {verify: false}
