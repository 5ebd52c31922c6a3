title: Python prints letters that no Western code page has
message: "No book is called <Война>.\nAsk at the desk."
before: ${python} ${catalog}/shelf.py Война
after: ${python} ${catalog}/shelf.py atlas
