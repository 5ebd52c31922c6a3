title: A batch file is found without its suffix
contains: No book is called two words
before: ${catalog}/bin/lend 'two words'
after: ${catalog}/bin/lend.bat atlas
