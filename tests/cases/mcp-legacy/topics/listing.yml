title: Pages are joined, and a resource is read
calls:
  - {method: tools/list, expect: {json: {tools: [{name: quiet}, {name: crash}, {name: find}]}}}
  - {resource: "file:///vendors", expect: {json: {vendors: 1}}}
