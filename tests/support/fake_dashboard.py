"""A fake Ray dashboard with one job, whose run directory is the dictionary `files`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

JOB_ID = "distbn-20270101-120000-abcdef"
TOKEN = "s3cr3t-t0ken"


class FakeDashboard(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.job = {"status": "RUNNING", "driver_node_id": "node", "message": None}
        self.files, self.packages, self.submissions, self.upload_count = {}, {}, [], 0
        self.failing_path_prefix = None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def build_response(self, method, path, query, body):
        if self.failing_path_prefix and path.startswith(self.failing_path_prefix):
            return 502, b"Bad gateway"
        if path.startswith("/api/packages/"):
            name = path.rpartition("/")[2]
            if method == "PUT":
                self.packages[name] = body
                self.upload_count += 1
            return (200 if name in self.packages else 404), b""
        if path == "/api/jobs/":
            self.submissions.append(json.loads(body))
            return 200, {}
        if path == "/api/v0/logs/file":
            lines = self.files[query["filename"].removeprefix(f"{JOB_ID}/")].splitlines(
                keepends=True
            )
            return 200, b"".join(lines if query["lines"] == "-1" else lines[-int(query["lines"]) :])
        listing = [f"{JOB_ID}/checkpoint/", *(f"{JOB_ID}/{name}" for name in self.files)]
        documents = {
            "/api/version": {"ray_version": "2.61.0"},
            f"/api/jobs/{JOB_ID}": self.job,
            "/api/v0/logs": {"data": {"result": {"internal": listing}}},
        }
        return (200, documents[path]) if path in documents else (404, b"Not found")


class _RequestHandler(BaseHTTPRequestHandler):
    def handle_api_request(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        code, content = 403, b"Forbidden"
        if self.headers.get("Authorization") == f"Bearer {TOKEN}":
            code, content = self.server.build_response(
                self.command, url.path, dict(parse_qsl(url.query)), body
            )
        self.send_response(code)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

    do_GET = do_PUT = do_POST = handle_api_request

    def log_message(self, *_):
        pass
