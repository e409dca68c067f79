"""A real `chroma run` on loopback, and a gateway to put before it."""

import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import chromadb
import pytest

from tests.support import wait_until


class ChromaServer:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url, self.folder = f"http://127.0.0.1:{self.port}", folder
        self._client = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        if self._client:
            self._client.close()

    @property
    def client(self):
        """To look at what it holds. It has no time-out: do not use it on a paused server."""
        if self._client is None:
            settings = chromadb.Settings(anonymized_telemetry=False)
            self._client = chromadb.HttpClient("127.0.0.1", self.port, settings=settings)
        return self._client

    def start(self):
        command = [Path(sys.executable).with_name("chroma"), "run", "--path", self.folder]
        command += ["--host", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        try:
            wait_until(self._is_listening, pause=0.02)
        except BaseException:
            self.kill()
            raise

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        # Until its last thread has stopped, it may still answer.
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def empty(self):
        for collection in self.client.list_collections():
            self.client.delete_collection(collection.name)

    def restart(self, empty=False):
        self.kill()
        if empty:
            shutil.rmtree(self.folder)
        self.start()

    def revive(self):
        self.resume() if self.process.poll() is None else self.start()

    def memory_ids(self):
        """Of the memories that it has vectors for, in any collection."""
        keys = (key for c in self.client.list_collections() for key in c.get(include=[])["ids"])
        return {key.split(".")[1] for key in keys}

    def _is_listening(self):
        assert self.process.poll() is None, "chroma run has ended"
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True


@pytest.fixture(scope="module")
def running_chroma(tmp_path_factory):
    with ChromaServer(tmp_path_factory.mktemp("chroma") / "server") as server:
        yield server


@pytest.fixture
def chroma_server(running_chroma):
    """Running and empty, whatever the last test did to it. Import `running_chroma` with it."""
    running_chroma.revive()
    running_chroma.empty()
    return running_chroma


class Gateway(ThreadingHTTPServer):
    """Asks for headers and enforces limits, as a hosted Chroma does."""

    def __init__(self, server, required=None, prefix="", max_batch=5461, quota=300):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream, self.required, self.prefix = server.port, required or {}, prefix
        self.max_batch, self.limit = max_batch, min(max_batch, quota)
        self.paths, self.too_large = [], []
        self.before_forwarding = lambda path: None


class _Forward(BaseHTTPRequestHandler):
    def forward(self):
        gateway = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        gateway.paths.append(self.path)
        if any(self.headers[name] != value for name, value in gateway.required.items()):
            return self.reply(401, f"Refused: {self.headers.items()}".encode())
        if not self.path.startswith(gateway.prefix + "/api/v2/"):
            return self.reply(404, b"No such path")
        if _size(self.path, json.loads(body or "{}")) > gateway.limit:
            gateway.too_large.append(self.path)
            return self.reply(413, b"Too large")
        gateway.before_forwarding(self.path)
        with closing(http.client.HTTPConnection("127.0.0.1", gateway.upstream)) as upstream:
            path = self.path.removeprefix(gateway.prefix)
            upstream.request(self.command, path, body, {"content-type": "application/json"})
            response = upstream.getresponse()
            answer = response.read()
        if path.endswith("/pre-flight-checks"):
            answer = json.dumps(json.loads(answer) | {"max_batch_size": gateway.max_batch}).encode()
        return self.reply(response.status, answer)

    do_GET = do_POST = do_DELETE = forward  # noqa: N815

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _size(path, request):
    if path.endswith("/query"):
        return request["n_results"] * len(request["query_embeddings"])
    if path.endswith("/get"):
        return request["limit"] or float("inf")
    return len(request.get("ids") or ())


@contextmanager
def gateway_to(server, **rules):
    with Gateway(server, **rules) as gateway:
        threading.Thread(target=gateway.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield gateway
        finally:
            gateway.shutdown()
