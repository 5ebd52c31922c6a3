title: It counts on the credit that bad_no_rollback leaves, which `reset` has removed
x-fails: after_refused
code: overdrawn
status: 422
before: {request: POST /transfers, json: {from: bob, to: ada, amount: 900}}
after: {request: POST /transfers, json: {from: bob, to: ada, amount: 500}}
