# There is no base_url: this folder is installed with the package, and any site may publish it.
title: refusals diagnostics
summary: Every error and warning that refusals reports, with a wrong call that causes it and a right call that does not.
executor: local

# All executors run the real command. They differ in the small project that an example starts from.
executors:
  empty: &command
    uses: cli
    code_regex: '^(?:error|warning)\[(\w+)\]'
    # A fix must also remove every warning.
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
    redact: {'\(([0-9a-f]{7,})\)': (COMMIT)}
    # Ignore the user's own git settings, such as signing.
    env:
      GIT_CONFIG_GLOBAL: /dev/null
      GIT_CONFIG_NOSYSTEM: "1"
      GIT_AUTHOR_NAME: Example
      GIT_AUTHOR_EMAIL: git@example.org
      GIT_COMMITTER_NAME: Example
      GIT_COMMITTER_EMAIL: git@example.org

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
      # This does not use the SDK, whose messages vary by version and whose import would double the time.
      notes.py: |
        import json
        import sys

        SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "lines": {"type": "integer"}}}


        def answer(method, params):
            if method == "initialize":
                about = {"name": "notes", "version": "1"}
                return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
            if method == "tools/list":
                return {"tools": [{"name": "read_note", "inputSchema": SCHEMA}]}
            if method == "tools/call":
                name = params["arguments"]["name"]
                text = "Hello." if name == "welcome" else f"No note is called {name}."
                text = text if params["name"] == "read_note" else f"There is no tool {params['name']}."
                return {"content": [{"type": "text", "text": text}], "isError": text != "Hello."}


        for request in map(json.loads, sys.stdin):
            if "id" in request:
                result = answer(request["method"], request.get("params"))
                reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method."}}
                print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)

  # This uses `http` only so that the examples wait for the server, which acts as the site's host.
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
