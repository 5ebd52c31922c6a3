title: Someone edited the document first
type: https://example.org/docs/problems/stale
message: The document is now at {current}.
fields: {current: The ETag that the document has now.}
fix: Send the current ETag.
landed: nothing
aliases: [old_etag]
before: {tool: rename, args: {etag: v7}}
after: {tool: rename, args: [v8]}
