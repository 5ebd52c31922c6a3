title: It says that nothing landed, but this route has no transaction, so the credit stays
x-fails: landed_untrue
code: overdrawn
status: 422
landed: nothing
before: {request: POST /old-transfers, json: {from: ada, to: bob, amount: 500}}
after: {request: POST /old-transfers, json: {from: ada, to: bob, amount: 100}}
