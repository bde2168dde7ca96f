"""A stand-in for `vllm serve`, which always answers B.

It appends each start and each request to `events.jsonl` in the model's folder. A file there makes it misbehave: with
`fail_to_start` it ends at once, and with `crash_once` it ends at its first request.
"""

import json
import os
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(sys.argv[2])
LOADING_S = 0.3


def option(name):
    return sys.argv[sys.argv.index(name) + 1]


def record(**event):
    with (FOLDER / "events.jsonl").open("a") as events:
        events.write(json.dumps(event) + "\n")


def build_choice(index, request):
    text = json.dumps({"A": 0.1, "B": 0.7, "C": 0.1, "D": 0.1}) if "response_format" in request else "B"
    choice = {"index": index, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    if request.get("logprobs"):
        alternatives = [{"token": letter, "logprob": -0.36 if letter == "B" else -2.31} for letter in "BACD"]
        choice["logprobs"] = {"content": [alternatives[0] | {"top_logprobs": alternatives}]}
    return choice


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.respond(200, {})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        record(request=request)
        if (FOLDER / "crash_once").exists():
            (FOLDER / "crash_once").unlink()
            os._exit(1)
        if self.headers["Authorization"] != f"Bearer {os.environ['VLLM_API_KEY']}":
            self.respond(401, {"error": "Unauthorized"})
        elif "unknown_parameter" in request:
            self.respond(400, {"error": {"message": "unknown_parameter is not allowed", "param": None}})
        else:
            choices = [build_choice(index, request) for index in range(request.get("n", 1))]
            self.respond(200, {"choices": choices, "usage": {"prompt_tokens": 9, "completion_tokens": 1}})

    def respond(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    # Like vLLM's engine, this process would outlive the server if nothing stopped it.
    child = subprocess.Popen(["sleep", "600"])
    record(arguments=sys.argv[1:], pids=[os.getpid(), child.pid], gpus=os.environ.get("CUDA_VISIBLE_DEVICES"))
    if (FOLDER / "fail_to_start").exists():
        sys.exit("ValueError: No available memory for the cache blocks\nRuntimeError: Engine core failed")
    time.sleep(LOADING_S)
    ThreadingHTTPServer.request_queue_size = 256
    ThreadingHTTPServer((option("--host"), int(option("--port"))), Handler).serve_forever()
