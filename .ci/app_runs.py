"""Start the installed app, run an example through it, export a file, and cancel a long run."""

import json
import subprocess
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

command = [sys.executable, "-m", "phonolearn", "app", "--no-browser", "--no-compiling"]
app = subprocess.Popen([*command, "--port", "0", "--folder", "work"], stdout=subprocess.PIPE)
address = urlsplit(app.stdout.readline().decode().strip())


def fetch(method, path, body=None):
    connection = HTTPConnection(address.netloc, timeout=300)
    connection.request(method, f"{path}?{address.query}", body and json.dumps(body))
    response = connection.getresponse()
    data = response.read()
    assert response.status == 200, (path, data)
    return json.loads(data) if response.headers["content-type"] == "application/json" else data


def last_run(work, until):
    for _ in range(3000):
        if until(run := fetch("GET", work)["runs"][-1]):
            return run
        time.sleep(0.1)
    sys.exit(f"The run never got further than this: {run}")


try:
    assert b"main.js" in fetch("GET", "/")
    assert fetch("GET", "/static/CharisSIL-Regular.woff2").startswith(b"wOF2")
    work = "/api/works/" + fetch("POST", "/api/works", {"example": "ranking"})
    recipe = fetch("GET", work)["work"]["recipe"]

    endless = recipe | {"job": "simulate", "options": {"trials": "1000000000"}}
    key = fetch("POST", f"{work}/runs", {"recipe": endless})
    last_run(work, lambda run: run.get("stage") != "starting")
    fetch("POST", f"/api/runs/{key}/cancel")
    assert fetch("GET", work)["runs"][-1]["state"] == "cancelled"

    key = fetch("POST", f"{work}/runs", {"recipe": recipe})
    run = last_run(work, lambda run: run["state"] != "running")
    assert run["state"] == "done", run
    file = fetch("POST", f"/api/runs/{key}/exports/tables.tex")["file"]
    assert "ʔa.ta" in fetch("GET", f"/api/files/{file['digest']}").decode()
    change = {"kind": "constraint", "name": "", "old": "", "new": "Max", "learned": None}
    fetch("POST", "/api/revise", {"recipe": {"job": "lexicon"}, "arguments": change})
finally:
    app.kill()
