from flask import Flask, request

app = Flask(__name__)
jobs = []


@app.post("/prints")
def start():
    jobs.append(request.json["printer"])
    return {"id": len(jobs) - 1, "state": "queued"}, 202


@app.get("/jobs/<int:id>")
def job(id):
    if jobs[id] == "lobby":
        return {"state": "done"}
    return {"state": "failed", "error": {"code": "no_printer", "message": f"There is no printer called {jobs[id]}."}}
