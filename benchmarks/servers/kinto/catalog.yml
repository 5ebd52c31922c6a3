executors:
  kinto:
    uses: http
    start: kinto start --ini ${catalog}/kinto.ini --port ${port}
    url: http://127.0.0.1:${port}/v1
    openapi: /__api__
    basic_auth: ada:example
    code_at: json.errno
    disposable: true
