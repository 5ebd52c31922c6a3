title: What landed shows only in bytes
x-fails: landed_untrue
message: No vendor.
landed: nothing
retry: never
before: {tool: find, args: {id: V9}}
readback: {resource: "file:///calls"}
