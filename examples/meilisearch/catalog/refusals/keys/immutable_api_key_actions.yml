title: A key's actions cannot change
status: 400
contains: Immutable field `actions`
kind: detour
why: Only a key's `name` and `description` can be edited. `actions` is refused even if the list is the present one.
procedure:
  - If the actions are to stay as they are, send only `name` and `description`. Skip the other steps.
  - Create a key with the actions that you need.
  - Give it to the clients, and then delete the old key.
landed: nothing
given: search_key
before: {request: "PATCH /keys/${key_uid}", json: {actions: [search, documents.get]}}
readback: {request: GET /keys}
after:
  - {request: POST /keys, json: {name: Shop, actions: [search, documents.get], indexes: [books], expiresAt: null}}
  - {request: "DELETE /keys/${key_uid}"}
