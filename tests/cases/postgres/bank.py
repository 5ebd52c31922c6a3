"""A small API that keeps accounts in PostgreSQL, which it finds through the PG* environment variables."""

import psycopg
from flask import Flask, request

app = Flask(__name__)
CODES = {"23505": (409, "name_taken"), "23514": (422, "overdrawn")}


@app.errorhandler(psycopg.IntegrityError)
def refuse(error):
    status, code = CODES[error.sqlstate]
    return {"code": code, "message": error.diag.message_primary}, status


@app.get("/accounts")
def list_accounts():
    with psycopg.connect() as database:
        return dict(database.execute("SELECT name, balance FROM accounts ORDER BY name"))


@app.post("/accounts")
def open_account():
    with psycopg.connect() as database:
        database.execute("INSERT INTO accounts VALUES (%(name)s, %(balance)s)", request.json)
    return request.json, 201


@app.post("/transfers")
def transfer():
    return move_money(autocommit=False)


@app.post("/old-transfers")
def transfer_without_a_transaction():
    return move_money(autocommit=True)


def move_money(autocommit):
    # The credit comes first, so a refused debit leaves something to roll back.
    with psycopg.connect(autocommit=autocommit) as database:
        database.execute("UPDATE accounts SET balance = balance + %(amount)s WHERE name = %(to)s", request.json)
        database.execute("UPDATE accounts SET balance = balance - %(amount)s WHERE name = %(from)s", request.json)
    return request.json, 201
