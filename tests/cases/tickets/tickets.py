"""A small Flask API with a login, a rate limit, maintenance and errors inside 200s."""

import secrets

from flask import Flask, abort, jsonify, make_response, request

app = Flask(__name__)
tokens, tickets, state = set(), [], {"searches": 0, "closed": False}


def refuse(status, code, message, **more):
    abort(make_response(jsonify(code=code, message=message, **more), status))


@app.before_request
def authenticate():
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if request.path not in ("/login", "/up") and token not in tokens:
        refuse(401, "no_token", "Sign in first.")
    if state["closed"] and request.path == "/tickets":
        refuse(503, "maintenance", "Closed for maintenance.")


@app.get("/up")
def up():
    return "up"


@app.post("/login")
def login():
    tokens.add(token := secrets.token_hex(12))
    return {"token": token, "user": request.form["user"]}


@app.post("/reset")
def reset():
    tickets.clear()
    state.update(searches=0, closed=False)
    return {}


@app.put("/maintenance")
def maintenance():
    state["closed"] = request.json
    return {}


@app.route("/tickets", methods=["GET", "POST"])
def collection():
    if request.method == "POST":
        if request.json["title"] in tickets:
            refuse(409, "duplicate", f"Ticket {request.json['title']} exists.")
        tickets.append(request.json["title"])
    return tickets


@app.get("/search")
def search():
    state["searches"] += 1
    if state["searches"] > 3:
        return {"code": "rate_limited", "message": "Three searches a minute."}, 429, {"Retry-After": "60"}
    return {"words": request.args.getlist("word")}


@app.post("/rpc")
def rpc():
    return {"ok": True} if request.data == b"ping" else {"ok": False, "code": "bad_verb", "message": "Send ping."}


@app.get("/lying")
def lying():
    return {"code": "lying", "status": 400}, 404, {"Content-Type": "application/problem+json"}


@app.get("/typed")
def typed():
    return {"code": "https://tickets.example/refusal/typed"}, 400
