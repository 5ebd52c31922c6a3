title: The files of before are not the tool's doing
contains: No such file
landed: nothing
before: {run: cat b, files: {deep/a: x}}
readback: ls -R
after: {files: {b: x}}
