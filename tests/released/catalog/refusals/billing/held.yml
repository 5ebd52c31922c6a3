title: The payment is held
code: payment/held
status: 409
message: "Payment {id} is held for review."
contains: [held, «review»]
kind: reclassify
channel: protocol
why: Large payments are reviewed.
fix: [Wait for the review., "Read [the rules](topic.editing#guards)."]
landed: Review {id} is open.
retry: later
does_not_mean: [The payment failed.]
fields: {id: The payment., amount: Its amount.}
procedure: [Read the review., Tell the payer.]
unlocks: [read_review]
locks: [POST /payments]
body: More about reviews.
see: [topic.editing]
tags: [payments]
since: "1.2"
refused_if: json.held
lint: {ignore: [empty_answer]}
examples:
  - title: Over HTTP
    executor: [api, app]
    files: {payer.txt: "Ada\n"}
    setup:
      - {request: POST /payers, body: Ada, headers: {Content-Type: text/plain, Accept: null}, save: {id: json.id}}
    before: {request: POST /payments, json: {payer: "${id}", amount: 1.5, memo: null}, repeat: 2, note: Too much.}
    readback:
      request: GET /reviews
      query: {state: [open, new], page: null}
      expect: {status: 200, contains: open, lacks: closed, that: "json[0]", json: [{state: open}]}
    after:
      - {request: POST /reviews/1, form: {verdict: fine}}
      - {request: PUT /reviews/1, json: null}
    other_codes: [too_much]
  - executor: server
    refused_if: json.error
    before: {method: prompts/get, args: {name: pay}}
    after: {resource: "review://1"}
  - executor: shell
    before: {run: pay --all, stdin: "yes\n"}
    after: [{files: {limit.txt: "9\n"}}, {run: [pay, --one]}]
