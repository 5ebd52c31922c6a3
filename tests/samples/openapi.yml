openapi: 3.1.0
info: {title: Documents, version: "1"}
paths:
  /docs/{id}:
    parameters: [{name: id, in: path, required: true}]
    get:
      responses:
        200:
          description: The document
          content: {application/json: {example: {code: not_an_error}}}
        401: {description: The token is missing.}
        404: {$ref: "#/components/responses/Missing"}
    put:
      responses:
        "404": {$ref: "#/components/responses/Missing"}
        "409":
          description: A conflict
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
              examples:
                stale: {$ref: "#/components/examples/Stale"}
                locked: {summary: The document is locked, value: {code: locked, detail: Ann holds the lock.}}
        "422":
          description: Not valid
          content:
            application/json:
              schema:
                oneOf:
                  - description: The title is too long
                    properties: {code: {const: title/too-long}}
                  - $ref: "#/components/schemas/Nested"
components:
  responses:
    Missing:
      description: No document has this id.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {code: missing, detail: No document has the id 7.}
  examples:
    Stale:
      value: {type: "https://api.example/problems/stale", title: Someone edited it first, status: 409}
  schemas:
    Problem:
      allOf:
        - properties: {detail: {type: string}}
        - properties: {code: {$ref: "#/components/schemas/Code"}}
    Code:
      enum:
        - missing
        - locked
        - NO
      x-enum-descriptions: {NO: Not in Norway}
    Nested:
      properties:
        error: {$ref: "#/components/schemas/Nested"}
