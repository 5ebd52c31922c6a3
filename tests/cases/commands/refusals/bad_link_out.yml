title: A link does not lead a file out of the folder
x-fails: unsafe_path
contains: x
setup: ln -s .. up
before: {run: "false", files: {up/x: x}}
after: "true"
