title: The file is missing
contains: Cannot read «Война.txt»
files: {books/atlas.txt: Maps}
before: ${python} ${catalog}/reader.py books/Война.txt
after: ${python} ${catalog}/reader.py books/atlas.txt
