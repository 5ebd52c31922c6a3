title: An ampersand with no space round it stays text too
executor: own_path
contains: No book is called <Q&A\>
before: shelf 'Q&A\'
after: shelf atlas
