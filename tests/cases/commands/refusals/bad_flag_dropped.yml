title: The fix drops a flag
x-fails: guard_dropped
contains: cannot stat
files: {a.txt: x}
before: cp --no-clobber b.txt c.txt
after: cp a.txt c.txt
