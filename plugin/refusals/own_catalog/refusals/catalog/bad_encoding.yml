title: The file is not UTF-8
contains: the file was saved in
why: >-
  refusals reads UTF-8 and UTF-16, with or without a byte order mark, and UTF-32 with one. A legacy encoding such as
  Windows-1252 cannot be distinguished from similar encodings, and a wrong guess would change your text.
fix: Save the file as UTF-8, or convert it with `iconv -f WINDOWS-1252 -t UTF-8`.
landed: nothing
files:
  menu.txt: |
    title: The café's menu
setup:
  - mkdir catalog/topics
  - run: sh -c 'iconv -f UTF-8 -t WINDOWS-1252 menu.txt > catalog/topics/menu.yml'
    note: This saves the file as an old editor would.
before: refusals check
after:
  files:
    catalog/topics/menu.yml: |
      title: The café's menu
