import uuid

from flask import Flask, request

app = Flask(__name__)
rentals = {}


@app.post("/rentals")
def rent():
    id = uuid.uuid4().hex
    rentals[id] = {"id": id}
    return rentals[id], 201


@app.put("/rentals/<id>")
def extend(id):
    if request.json["days"] > 7:
        return {"code": "too_many_days", "message": "A rental lasts a week at most."}, 422
    return rentals[id] | request.json
