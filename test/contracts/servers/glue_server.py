"""Stands in for AWS on loopback: ministack's Glue, or a gateway before the REST server at argv[2].

ministack's own server is not used, since it opens other ports and manages Docker containers. Nor
does it check signatures or inputs, so botocore does that here. Standard input's end stops it.
"""

import http.client
import json
import re
import sys
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.session import Session
from botocore.validate import ParamValidator
from ministack.services import glue

ACCOUNT = json.loads(sys.argv[1])
UPSTREAM = sys.argv[2] if len(sys.argv) > 2 else None
MODEL = None if UPSTREAM else Session().get_service_model("glue")
SIGNATURE = re.compile(r"Credential=([^/]+)/.*SignedHeaders=([^,]+), *Signature=(\w+)")
ONE_AT_A_TIME = threading.Lock()


def refusal(status, name, message):
    return status, {"x-amzn-errortype": name}, json.dumps({"message": message}).encode()


def check_signature(method, target, headers, body):
    match = SIGNATURE.search(headers.get("authorization", ""))
    if not match:
        return refusal(403, "MissingAuthenticationTokenException", "Missing Authentication Token")
    key, names, signature = match.groups()
    if key != ACCOUNT["key"] or headers.get("x-amz-security-token") != ACCOUNT["token"]:
        return refusal(400, "UnrecognizedClientException", "The security token is invalid.")
    url = urlsplit(target)
    request = AWSRequest(
        method,
        f"http://{headers['host']}{url.path}",
        {name: headers[name] for name in names.split(";")},
        body,
        dict(parse_qsl(url.query, keep_blank_values=True)),
    )
    request.context["timestamp"] = headers["x-amz-date"]
    auth = SigV4Auth(Credentials(key, ACCOUNT["secret"]), ACCOUNT["service"], ACCOUNT["region"])
    canonical = auth.canonical_request(request)
    is_of_body = headers.get("x-amz-content-sha256") in (None, auth.payload(request))
    if not is_of_body or signature != auth.signature(auth.string_to_sign(request, canonical), request):
        return refusal(403, "InvalidSignatureException", f"It should have been for {canonical}")
    return None


def call_glue(method, target, headers, body):
    operation = MODEL.operation_model(headers["x-amz-target"].removeprefix("AWSGlue."))
    report = ParamValidator().validate(json.loads(body), operation.input_shape)
    if report.has_errors():
        return refusal(400, "ValidationException", report.generate_report())
    with ONE_AT_A_TIME:
        return glue._handle_request_sync(method, target, headers, body, {})


def forward(method, target, headers, body):
    connection = http.client.HTTPConnection(urlsplit(UPSTREAM).netloc)
    connection.request(method, target, body or None, {"content-type": "application/json"})
    reply = connection.getresponse()
    return reply.status, {"content-type": "application/json"}, reply.read()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = (self.command, self.path, headers, body)
        status, sent, content = check_signature(*request) or (forward if UPSTREAM else call_glue)(*request)
        self.send_response(status)
        for name, value in {**sent, "content-length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


ThreadingHTTPServer.request_queue_size = 64
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(json.dumps({"port": server.server_port, "packages": sysconfig.get_path("purelib")}), flush=True)
sys.stdin.read()
