title: An error inside a 200
refused_if: "!(json.ok)"
before: {request: POST /rpc, body: pong}
after: {request: POST /rpc, body: ping}
code: bad_verb
