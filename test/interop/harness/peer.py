"""Runs Python snippets for the tests. Listens on loopback, and only to whoever has the token.

Prints its address as one line of JSON. It ends when its standard input closes or, with --keep,
after an hour without a request.
"""

import ast
import faulthandler
import hmac
import json
import os
import re
import secrets
import sys
import tempfile
import textwrap
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from rows import to_json
from spark_session import session_for

IDLE_SECONDS = 3600
TOKEN = secrets.token_hex(16)
used = threading.Event()


def evaluate(code, names):
    """Gives the value of the last statement, if that is an expression."""
    module = ast.parse(textwrap.dedent(code))
    last = module.body.pop() if isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, "<snippet>", "exec"), names)
    return eval(compile(ast.Expression(last.value), "<snippet>", "eval"), names) if last else None


def answer(request):
    names = request["variables"]
    if "sparkClient" in request:
        names["spark"] = session_for(request["sparkClient"])
    return to_json(evaluate(request["code"], names))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if not hmac.compare_digest(self.headers.get("Authorization", ""), TOKEN):
            return self.reply(403, "Wrong token.")
        used.set()
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            self.reply(200, answer(request))
        # A panic in Rust code is not an Exception.
        except BaseException as error:
            report = "".join(traceback.format_exception_only(error))
            self.reply(500, re.sub(r"\n\tat .*", "", report)[:4000])

    def reply(self, status, text):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode(errors="replace"))

    def log_message(self, *_):
        pass


def wait_until_unwanted():
    if "--keep" not in sys.argv:
        sys.stdin.read()
        return
    while used.wait(IDLE_SECONDS):
        used.clear()


def main():
    faulthandler.enable()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(json.dumps({"port": server.server_port, "token": TOKEN, "pid": os.getpid()}), flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Spark leaves files in its working folder. Its JVM ends with this process.
    with tempfile.TemporaryDirectory(prefix="lakewright-peer-") as folder:
        os.chdir(folder)
        wait_until_unwanted()


main()
