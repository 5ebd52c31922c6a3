"""Writes meilisearch.har again: mitmproxy records these calls to a new Meilisearch.

Install mitmproxy in an environment of its own, and run this with `mitmdump` and `meilisearch` on the PATH:

    PYTHONPATH=tests python tests/authoring/importing/traffic/record_meilisearch.py

The keys in the file belong to that one server, which is gone when this script ends.
"""

import subprocess
import tempfile
from pathlib import Path

import httpx

from kit import free_port, listens, wait_for

# Not the key in the catalog, as a recording of a staging server would not have that either.
MASTER_KEY = "the-key-of-the-recorded-server"


def send_calls(client):
    def job(method, path, body):
        task = client.request(method, path, json=body).json()["taskUid"]
        wait_for(lambda: client.get(f"/tasks/{task}").json()["finishedAt"], "the task")

    job("POST", "/indexes", {"uid": "movies", "primaryKey": "id"})
    client.get("/indexes/films")
    client.get("/indexes/movies")
    job("POST", "/indexes/movies/documents", [{"title": "Heat"}])
    job("POST", "/indexes/movies/documents", [{"id": 1, "title": "Heat", "year": 1995}])
    client.post("/indexes/movies/search", json={"filter": "year = 1995"})
    job("PUT", "/indexes/movies/settings/filterable-attributes", ["year"])
    client.post("/indexes/movies/search", json={"filter": "year = 1995"})
    key = client.post("/keys", json={"actions": ["search"], "indexes": ["movies"], "expiresAt": None}).json()["key"]
    client.get("/stats", headers={"Authorization": f"Bearer {key}"})
    anonymous = client.build_request("GET", "/stats")
    del anonymous.headers["Authorization"]
    client.send(anonymous)
    client.get("/stats")
    job("POST", "/indexes", {"uid": "movies"})


def main():
    har = Path(__file__).resolve().with_name("meilisearch.har")
    port, proxy_port = free_port(), free_port()
    server = ["meilisearch", "--no-analytics", "--http-addr", f"127.0.0.1:{port}", "--master-key", MASTER_KEY]
    proxy = ["mitmdump", "--listen-host", "127.0.0.1", "-p", str(proxy_port), "--set", f"hardump={har}"]
    with tempfile.TemporaryDirectory() as folder:
        processes = [subprocess.Popen(argv, cwd=folder) for argv in (server, [*proxy, "--set", f"confdir={folder}"])]
        try:
            wait_for(lambda: listens(port) and listens(proxy_port), "the server and the proxy")
            headers = {"Authorization": f"Bearer {MASTER_KEY}"}
            url = f"http://127.0.0.1:{port}"
            with httpx.Client(base_url=url, headers=headers, proxy=f"http://127.0.0.1:{proxy_port}") as client:
                send_calls(client)
        finally:
            for process in processes:
                process.terminate()
                process.wait()


if __name__ == "__main__":
    main()
