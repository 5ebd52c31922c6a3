title: A null drops the guard
x-fails: guard_dropped
code: stale
before: {tool: post, args: {amount: 1, version: 7}}
after: {tool: post, args: {amount: 1, version: null}}
