title: A program writes UTF-16
message: "No book is called <Märchen>.\nAsk at the desk."
before: ${python} ${catalog}/shelf.py Märchen --utf-16
after: ${python} ${catalog}/shelf.py atlas
