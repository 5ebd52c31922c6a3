title: The account does not hold that much
status: 422
message: new row for relation "accounts" violates check constraint "accounts_balance_check"
fix: Send no more than the balance.
# The credit was written before the debit failed, so the readback proves the rollback.
landed: nothing
before: {request: POST /transfers, json: {from: ada, to: bob, amount: 500}}
after: {request: POST /transfers, json: {from: ada, to: bob, amount: 100}}
