title: A letter that differs is still noticed
x-fails: wrong_words
contains: No book is called <Märchen>
before: ${python} ${catalog}/shelf.py Mürchen
after: ${python} ${catalog}/shelf.py atlas
