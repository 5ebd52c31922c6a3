title: An exit code that is no refusal
x-fails: call_broken
contains: oops
before: sh -c "echo oops; exit 3"
after: "true"
