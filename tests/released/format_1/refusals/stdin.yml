title: stdin is sent as written, and a value stays one word
contains: disorder
setup: {run: echo a b, save: {pair: stdout}}
before: {run: sort -c, stdin: "b\n${a}\n"}
after: {run: "printf [%s] ${pair} $${pair}", expect: {contains: "[a b][$${pair}]"}}
executor: shell
