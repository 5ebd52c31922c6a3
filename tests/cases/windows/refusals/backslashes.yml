title: Backslashes separate the parts of a path
contains: No book is called <C:\new\table.txt>
before: ${python} ${catalog}\shelf.py C:\new\table.txt
after: ${python} ${catalog}\shelf.py atlas
