title: A launcher whose program hangs is stopped
x-fails: call_broken
executor: impatient
contains: No book is called
before: ${catalog}/bin/shelf wait
after: ${catalog}/bin/shelf atlas
