title: A launcher on the executor's PATH gets its argument as text
executor: own_path
contains: No book is called <Q&A | more ^ (new)!>
before: shelf 'Q&A | more ^ (new)!'
after: shelf atlas
