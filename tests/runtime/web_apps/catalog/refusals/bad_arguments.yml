title: Some arguments are wrong
status: 422
message: "Wrong: {invalid}. Legal: {legal}."
skip: The tests run the servers.
