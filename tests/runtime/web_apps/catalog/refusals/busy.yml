title: The service is busy
status: 503
message: Try “{id}” again in {seconds} seconds.
landed: nothing
retry: later
headers: {Retry-After: "{seconds}"}
fields: {seconds: How long to wait.}
skip: The tests run the servers.
