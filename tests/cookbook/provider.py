"""A server on loopback that speaks OpenAI's chat protocol."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

KEY = "the-right-key"


class Provider(HTTPServer):
    """Keeps its `requests`. Set `answer` to a function from a request to the reply's fields."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.answer = None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != f"Bearer {KEY}":
            self.reply(401, json.dumps({"error": {"message": "Incorrect API key"}}))
            return
        self.server.requests.append(request)
        message = {"role": "assistant", **self.server.answer(request)}
        field = "delta" if request.get("stream") else "message"
        body = json.dumps({"choices": [{"index": 0, field: message, "finish_reason": "stop"}]})
        if request.get("stream"):
            self.reply(200, f"data: {body}\n\ndata: [DONE]\n\n", "text/event-stream")
        else:
            self.reply(200, body)

    def reply(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())
