"""python -m examples.backoffice mcp | http [--port N] | reset FILE"""

import argparse
from contextlib import closing

from . import store

parser = argparse.ArgumentParser(prog="python -m examples.backoffice")
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("mcp", help="serve MCP on standard input and output")
commands.add_parser("http", help="serve HTTP on 127.0.0.1").add_argument("--port", type=int, default=8100)
commands.add_parser("reset", help="replace a database with the sample books").add_argument("file")
options = parser.parse_args()

if options.command == "mcp":
    from .mcp_server import Server
    from .office import Backoffice

    Server(Backoffice()).run()
elif options.command == "http":
    import uvicorn

    from .http_app import app

    uvicorn.run(app, port=options.port)
else:
    with closing(store.connect(options.file)) as db:
        store.restore_sample(db)
