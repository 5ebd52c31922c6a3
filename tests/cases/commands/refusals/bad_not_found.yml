title: A program that is not there
x-fails: call_broken
contains: found
before: no-such-program
after: "true"
