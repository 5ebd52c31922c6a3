"""What the sample apps and their tests share."""

from pathlib import Path

import refusals

catalog = refusals.load(Path(__file__).parent / "catalog")
SECRET = "hunter2-secret"


def busy():
    return catalog.refuse("busy", id="é1", seconds=30)


def refuse(*args, **kwargs):
    raise busy()


def crash(*args, **kwargs):
    raise KeyError("private words")


def invalid_in(response):
    """Check that a response is the `invalid` refusal and repeats no value, and return what it says is wrong."""
    assert response.status_code == 422, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["code"] == "bad_arguments"
    assert SECRET not in response.text
    return response.json()["invalid"]
