title: A program writes in the ANSI code page
message: "No book is called <Märchen>.\nAsk at the desk."
before: ${python} ${catalog}/shelf.py Märchen --mbcs
after: ${python} ${catalog}/shelf.py atlas
