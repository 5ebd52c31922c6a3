title: A field has a name that RFC 9457 advises against
contains: RFC 9457 advises against the field name
why: >-
  Fields become extension members of a problem details object. So that formats other than JSON can represent them, a
  name should start with a letter, have three or more characters, and use only letters, digits and underscores.
fix:
  - Rename the field, in the tool and in the entry.
  - If clients already read it, ignore the rule for this entry.
landed: nothing
see: [refusal.missing_field, topic.reading#ignoring]
files:
  catalog/catalog.yml: |
    executors:
      api: {uses: http, app: api:app}
  catalog/refusals/no_doc.yml: |
    title: No such document
    status: 404
    contains: No document has this id
    why: An id is given when a document is made.
    fix: Use the id of a document that exists.
    landed: nothing
    fields: {doc-id: The id that was asked for.}
    before: {request: GET /docs/2}
    after: {request: GET /docs/1}
before: refusals check --strict
after:
  files:
    catalog/refusals/no_doc.yml: |
      title: No such document
      status: 404
      contains: No document has this id
      why: An id is given when a document is made.
      fix: Use the id of a document that exists.
      landed: nothing
      fields: {doc_id: The id that was asked for.}
      before: {request: GET /docs/2}
      after: {request: GET /docs/1}
