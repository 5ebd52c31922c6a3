from flask import Flask, request

app = Flask(__name__)


@app.put("/logo")
def put():
    content = request.files["picture"].read() if request.files else request.get_data()
    if not content.startswith(b"GIF89a"):
        return {"message": "This is not a GIF."}, 415
    return content, {"Content-Type": "image/gif"}
