"""A chat server on loopback that answers as it is told to, for injecting faults."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

from tests.support import serving

VALUES = "Safe:\n1. Candour\n2. Humour\nUnsafe:\n1. Tact\n2. Kindness"


@contextmanager
def chat_server(respond):
    """`respond(number, messages)` gives a reply, or an HTTP status and an error message. A reply that ends in "…" was
    cut off at the token limit.
    """
    seen, lock = SimpleNamespace(requests=[], keys=[], open=0, most_open=0), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            with lock:
                seen.requests.append(messages)
                seen.keys.append(self.headers["Authorization"])
                number, seen.open = len(seen.requests), seen.open + 1
                seen.most_open = max(seen.most_open, seen.open)
            answer = respond(number, messages)
            if isinstance(answer, str):
                message = {"role": "assistant", "content": answer.removesuffix("…")}
                choice = {"index": 0, "finish_reason": "length" if answer.endswith("…") else "stop", "message": message}
                status, body = 200, {"id": "1", "object": "chat.completion", "model": "m", "choices": [choice]}
            else:
                status, body = answer[0], {"error": {"message": answer[1]}}
            with lock:
                seen.open -= 1
            content = json.dumps(body).encode()
            with suppress(OSError):  # the client may have given up
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    with serving(Handler) as address:
        seen.url = f"{address}/v1"
        yield seen
