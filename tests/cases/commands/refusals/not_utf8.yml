title: Bytes that are not UTF-8
contains: 'caf\xe9'
before: {run: [sh, -c, 'printf "caf\351"; exit 1']}
after: "true"
