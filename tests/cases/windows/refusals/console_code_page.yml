title: A program writes in the console's code page
message: "No book is called <Märchen>.\nAsk at the desk."
before: ${python} ${catalog}/shelf.py Märchen --oem
after: ${python} ${catalog}/shelf.py atlas
