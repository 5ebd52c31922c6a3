title: The executor's files, setup and env come first
calls: {tool: surroundings, expect: {json: {mode: test, seed: one+two, colour: "1"}}}
