title: A crash that the server withholds
x-fails: call_broken
contains: Error
before: {tool: crash}
after: {tool: find, args: {id: V1}}
