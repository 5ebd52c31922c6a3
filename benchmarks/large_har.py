"""`python -m benchmarks.large_har`: the time and the peak memory of importing a HAR file of 100 MB."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

_FILE_BYTES = 100_000_000
_CODES = 50
_HEADERS = [{"name": f"X-Header-{number}", "value": "a value that every request has"} for number in range(8)]


@click.command()
def main() -> None:
    """Import one file of many small replies and one of a few large ones, into a catalog with no executor."""
    click.echo("| Replies | Requests | CPU seconds | Peak memory |\n| --- | --- | --- | --- |")
    for reply_bytes in (200, 50_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "catalog").mkdir()
            (folder / "catalog/catalog.yml").write_text("title: Notes\n")
            count = _write_har(folder / "large.har", reply_bytes)
            seconds, megabytes = _measure_import(folder)
        click.echo(f"| {reply_bytes:,} bytes | {count:,} | {seconds:.0f} | {megabytes} MB |")


def _write_har(path: Path, reply_bytes: int) -> int:
    count = 0
    with open(path, "w") as file:
        file.write('{"log": {"entries": [\n' + json.dumps(_item(count, reply_bytes)))
        while file.tell() < _FILE_BYTES:
            count += 1
            file.write(",\n" + json.dumps(_item(count, reply_bytes)))
        file.write("]}}")
    return count + 1


def _item(number: int, reply_bytes: int) -> dict[str, Any]:
    """Every tenth request is refused."""
    status = 200
    reply = {"id": number, "text": "x" * reply_bytes}
    if number % 10 == 0:
        status = 422
        reply = {"code": f"error_{number // 10 % _CODES}", "message": "The note is not valid."}
    request = {
        "method": "PUT",
        "url": f"https://api.example.invalid/notes/{number}",
        "headers": _HEADERS,
        "postData": {"mimeType": "application/json", "text": json.dumps({"title": f"Note {number}"})},
    }
    headers = [*_HEADERS, {"name": "ETag", "value": f"etag-{number}"}]
    return {
        "request": request,
        "response": {"status": status, "headers": headers, "content": {"text": json.dumps(reply)}},
    }


def _measure_import(folder: Path) -> tuple[float, int]:
    command = [sys.executable, "-m", "refusals", "import", "large.har"]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status or len(list(folder.glob("catalog/refusals/*"))) != _CODES:
        raise click.ClickException("the import did not write a draft for each code")
    # Linux counts this in kilobytes.
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1000


if __name__ == "__main__":
    main()
