title: No batch file can be given a double quote
x-fails: call_broken
executor: own_path
contains: No book is called
before: shelf 'say "when"'
after: shelf atlas
