title: A key's actions cannot change
status: 400
contains: Immutable field `actions`
kind: detour
why: Only a key's `name` and `description` can be edited. Whoever holds a key never gains rights with it later.
procedure:
  - Create a key with the actions that you need.
  - Give it to the clients, and then delete the old key.
landed: nothing
given: search_key
before: {request: "PATCH /keys/${key_uid}", json: {actions: [search, documents.get]}}
readback: {request: "GET /keys/${key_uid}"}
after:
  - {request: POST /keys, json: {name: Shop, actions: [search, documents.get], indexes: [books], expiresAt: null}}
  - {request: "DELETE /keys/${key_uid}"}
