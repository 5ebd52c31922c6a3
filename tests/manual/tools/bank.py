import psycopg
from flask import Flask, request

app = Flask(__name__)


@app.get("/accounts")
def accounts():
    with psycopg.connect() as database:
        return dict(database.execute("SELECT name, balance FROM accounts"))


@app.post("/transfers")
def transfer():
    with psycopg.connect() as database:
        database.execute("UPDATE accounts SET balance = balance + %(amount)s WHERE name = %(to)s", request.json)
        database.execute("UPDATE accounts SET balance = balance - %(amount)s WHERE name = %(from)s", request.json)
    return request.json, 201


@app.errorhandler(psycopg.errors.CheckViolation)
def overdrawn(error):
    return {"code": "overdrawn", "message": "The account does not hold that much."}, 422
