title: cmd.exe would replace a variable even inside quotes
x-fails: call_broken
executor: own_path
contains: No book is called
before: shelf %OS%
after: shelf atlas
