title: A segmentation fault
x-fails: call_broken
contains: oops
before: sh -c "echo oops; kill -SEGV $$"
after: "true"
