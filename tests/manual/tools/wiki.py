from flask import Flask, redirect, request, session

app = Flask(__name__)
app.secret_key = "only-for-this-example"
PASSWORDS = {"ada": "a-password-for-ada", "bob": "a-password-for-bob"}


def user():
    login = request.authorization
    if login and login.password == PASSWORDS.get(login.username, ""):
        return login.username
    return session.get("user")


@app.post("/login")
def login():
    if request.form["password"] != PASSWORDS.get(request.form["user"]):
        return {"message": "The password is wrong."}, 401
    session["user"] = request.form["user"]
    return redirect("/", 303)


@app.delete("/pages/<name>")
def delete(name):
    if not user():
        return {"message": "Sign in first."}, 401
    if user() != "ada":
        return {"message": "Only an editor may delete a page."}, 403
    return {"deleted": name}
