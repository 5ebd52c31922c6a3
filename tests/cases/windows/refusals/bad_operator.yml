title: A batch file that takes the quotes off would run the rest of the argument
x-fails: call_broken
contains: No book is called
before: ${catalog}/bin/lend 'novel&echo more'
after: ${catalog}/bin/lend atlas
