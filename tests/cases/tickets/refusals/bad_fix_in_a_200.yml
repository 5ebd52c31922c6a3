title: The fix is refused inside a 200 too
x-fails: after_refused
code: bad_verb
refused_if: "!(json.ok)"
before: {request: POST /rpc, body: pong}
after: {request: POST /rpc, body: pang}
