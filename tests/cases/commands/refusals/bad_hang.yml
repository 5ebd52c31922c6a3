title: A hang
x-fails: call_broken
contains: oops
before: sh -c "echo oops; sleep 600; exit 1"
after: "true"
