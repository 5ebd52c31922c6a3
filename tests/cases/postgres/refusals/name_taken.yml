title: An account has that name already
status: 409
contains: duplicate key value
fix: Choose another name.
landed: nothing
before: {request: POST /accounts, json: {name: ada, balance: 5}}
after: {request: POST /accounts, json: {name: eve, balance: 5}}
