title: No vendor has this id
status: 404
operations: GET /vendors/{vendor_id}
message: No vendor has the id {vendor_id}. Ids run from {first_id} to {last_id}.
why: A vendor's id is our own number for it. The account and invoice numbers on its paperwork are not ids.
fix: Call `search_vendors` with part of the name, and use the `vendor_id` that it returns. Do not try nearby ids.
landed: nothing
retry: after_fix
does_not_mean: We have never dealt with this vendor, or it needs to be set up.
fields:
  first_id: The lowest id in use.
  last_id: The highest id in use.
see: [topic.payables#vendors]
tags: [payables, not-found]
examples:
  - title: Look up a vendor by the number on its invoice
    executor: [python, mcp]
    before: {tool: get_vendor, args: {vendor_id: 2041}}
    after:
      - tool: search_vendors
        args: {name: brasswick}
        save: {vendor_id: "json.vendors[0].vendor_id"}
      - tool: get_vendor
        args: {vendor_id: "${vendor_id}"}
        expect: {json: {vendor_id: 102, name: Brasswick Lens Grinders}}

  - title: The same lookup over HTTP
    executor: http
    before: {request: GET /vendors/2041}
    after:
      - request: GET /vendors
        query: {name: brasswick}
        save: {vendor_id: "json.vendors[0].vendor_id"}
      - request: GET /vendors/${vendor_id}
        expect: {status: 200, json: {name: Brasswick Lens Grinders}}
