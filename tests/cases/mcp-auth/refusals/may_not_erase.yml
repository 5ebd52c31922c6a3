title: A 403 on the call, and a role whose token a step saves
code: null
channel: http
status: 403
headers: {WWW-Authenticate: 'Bearer error="insufficient_scope", scope="{scope}"'}
before: {tool: erase, args: {id: n1}}
after:
  - {tool: new_token, as: admin, save: {token: json.token}}
  - {tool: erase, args: {id: n1}, as: helper}
