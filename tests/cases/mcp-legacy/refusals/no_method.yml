title: A JSON-RPC error has its code as status
channel: protocol
message: Unknown method.
before: {method: vendors/list, expect: {status: -32601}}
after: {method: ping}
