title: The model never reads the message
x-fails: wrong_words
message: No vendor.
before: {tool: quiet}
after: {tool: find, args: {id: V1}}
