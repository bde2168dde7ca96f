"""The batch APIs of OpenAI, Anthropic and Gemini on loopback, holding requests to each one's published rules."""

import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from simulated.server import Received, Server, error, parse_request

PAGE = 2
"""Small, so that a search must follow the pages."""


@dataclass
class Job:
    """One batch that the server has been sent."""

    id: str
    dialect: str
    requests: dict
    """Each request's body, by its id."""
    key: str
    label: object = None
    model: str = ""
    created_at: float = field(default_factory=time.time)
    looks: int = 0
    state: str = "running"
    results: dict = field(default_factory=dict)


class BatchServer(Server):
    """A job ends at the second look at it, as `ending(job)` says: a state, and how many of its requests were run.

    `fault(received)` applies to each request of a job. `at(step)` is called at each step of a batch's life, and may
    return a response or "reset" to send instead. Results come in reverse order.
    """

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.jobs = {}
        self.files = {}
        self.ending = lambda job: ("completed", len(job.requests))
        self.at = lambda step: None
        self.file_delay = 0
        """For how many looks an ended job shows no output file."""
        self.headers = []

    @property
    def submitted(self):
        """The call key of every request in every batch, with repeats."""
        return [id[-32:] for job in self.jobs.values() for id in job.requests]

    def add_routes(self, router):
        for method, path, step, handler in [
            ("POST", "/v1/files", "upload", self._openai_upload),
            ("POST", "/v1/batches", "create", self._openai_create),
            ("GET", "/v1/batches", "list", self._openai_list),
            ("GET", "/v1/batches/{id}", "look", self._look),
            ("GET", "/v1/files/{id}/content", "download", self._download),
            ("POST", "/v1/messages/batches", "create", self._anthropic_create),
            ("GET", "/v1/messages/batches", "list", self._anthropic_list),
            ("GET", "/v1/messages/batches/{id}", "look", self._look),
            ("GET", "/v1/messages/batches/{id}/results", "download", self._download),
            ("POST", "/upload/v1beta/files", "upload", self._gemini_upload),
            ("POST", "/v1beta/models/{model}:batchGenerateContent", "create", self._gemini_create),
            ("GET", "/v1beta/batches", "list", self._gemini_list),
            ("GET", "/v1beta/batches/{id}", "look", self._look),
            ("GET", "/v1beta/files/{id}:download", "download", self._download),
        ]:
            router.add_route(method, path, self._with_hooks(step, handler))

    def _with_hooks(self, step, handler):
        """Wrap a handler so that `at` is consulted before and after it. A failed assertion in it becomes a 400."""

        async def handle(request):
            self.headers.append(request.headers)
            if (instead := self.at(step)) is None:
                try:
                    response = await handler(request)
                except AssertionError as broken_rule:
                    return error(400, f"against the rules: {broken_rule}", code=400)
                if (instead := self.at(f"after {step}")) is None:
                    return response
            if isinstance(instead, str) and request.transport:
                request.transport.abort()
            return web.Response() if isinstance(instead, str) else instead

        return handle

    def _add(self, request, dialect, pairs, **more):
        assert len(dict(pairs)) == len(pairs) > 0, "ids must be unique"
        assert not any("stream" in body and body["stream"] for _, body in pairs), "no streaming"
        job = Job(f"job{len(self.jobs)}", dialect, dict(pairs), _key(request), **more)
        self.jobs[job.id] = job
        return web.json_response(self._describe(job))

    def _lines(self, file):
        assert file in self.files, "no such file"
        return [json.loads(line) for line in self.files[file].splitlines()]

    async def _openai_upload(self, request):
        form = await request.post()
        assert form["purpose"] == "batch" and form["file"].filename.endswith(".jsonl"), "a .jsonl for purpose batch"
        self.files[id := f"file{len(self.files)}"] = form["file"].file.read()
        return web.json_response({"id": id, "object": "file", "purpose": "batch"})

    async def _openai_create(self, request):
        body = await request.json()
        lines = self._lines(body["input_file_id"])
        assert body["completion_window"] == "24h", "the only window is 24h"
        assert {(line["method"], line["url"]) for line in lines} == {("POST", body["endpoint"])}, "one endpoint"
        field = {"/v1/responses": "input", "/v1/chat/completions": "messages"}[body["endpoint"]]
        assert all(field in line["body"] for line in lines), f"every body for {body['endpoint']} needs `{field}`"
        assert len({line["body"]["model"] for line in lines}) == 1, "one model in a file"
        return self._add(
            request, "openai", [(line["custom_id"], line["body"]) for line in lines], label=body["metadata"]
        )

    async def _anthropic_create(self, request):
        pairs = [(row["custom_id"], row["params"]) for row in (await request.json())["requests"]]
        assert all(re.fullmatch(r"[\w-]{1,64}", id) for id, _ in pairs), "custom_id"
        assert all("max_tokens" in body and not {"n", "seed", "logprobs"} & set(body) for _, body in pairs), "params"
        return self._add(request, "anthropic", pairs)

    async def _gemini_upload(self, request):
        if request.headers["X-Goog-Upload-Command"] == "start":
            return web.json_response({}, headers={"X-Goog-Upload-URL": f"{self.root}{request.path}?upload_id=1"})
        self.files[id := f"file{len(self.files)}"] = await request.read()
        return web.json_response({"file": {"name": f"files/{id}"}}, headers={"X-Goog-Upload-Status": "final"})

    async def _gemini_create(self, request):
        batch = (await request.json())["batch"]
        lines = self._lines(batch["inputConfig"]["fileName"].removeprefix("files/"))
        about = {"label": batch["displayName"], "model": request.match_info["model"]}
        return self._add(request, "gemini", [(line["key"], line["request"]) for line in lines], **about)

    def _page(self, request, cursor):
        """Newest first, and only the batches of the caller's key."""
        jobs = [job for job in reversed(self.jobs.values()) if job.key == _key(request)]
        start = [job.id for job in jobs].index(request.query[cursor]) + 1 if request.query.get(cursor) else 0
        page = jobs[start : start + PAGE]
        return list(map(self._describe, page)), page[-1].id if page else None, start + PAGE < len(jobs)

    async def _openai_list(self, request):
        shown, last, has_more = self._page(request, "after")
        return web.json_response({"object": "list", "data": shown, "last_id": last, "has_more": has_more})

    async def _anthropic_list(self, request):
        shown, last, has_more = self._page(request, "after_id")
        return web.json_response({"data": shown, "last_id": last, "has_more": has_more})

    async def _gemini_list(self, request):
        shown, last, has_more = self._page(request, "pageToken")
        return web.json_response({"operations": shown} | ({"nextPageToken": last} if has_more else {}))

    async def _look(self, request):
        job = self.jobs.get(request.match_info["id"])
        if not job or job.key != _key(request):
            return error(404, "no such batch", code=404)
        job.looks += 1
        if job.looks > 1:
            self.end(job)
        return web.json_response(self._describe(job))

    async def _download(self, request):
        return web.Response(body=self.files[request.match_info["id"]], content_type="application/binary")

    def end(self, job):
        """Run the job's requests as far as `ending` says, and write its result files."""
        if job.state != "running":
            return
        job.state, n_run = self.ending(job)
        for id, body in list(job.requests.items())[:n_run]:
            path = {"anthropic": "/messages", "gemini": f"/{job.model}:generateContent"}.get(job.dialect, "")
            received = Received(len(self.received), *parse_request(path, body), body, {}, time.time(), 1)
            self.received.append(received)
            fault = self._refusal(received)
            job.results[id] = (200, self._reply(received)) if fault is None else (fault.status, json.loads(fault.body))
        rows = [(id, job.results.get(id)) for id in reversed(job.requests)]
        if job.dialect == "openai":
            self._write(job.id, [_openai_row(id, result) for id, result in rows if result and result[0] == 200])
            failed = [(id, result) for id, result in rows if (result[0] != 200 if result else job.state == "expired")]
            self._write(f"{job.id}errors", [_openai_row(*row) for row in failed])
        elif job.dialect == "anthropic":
            self._write(job.id, [_anthropic_row(id, result, job.state) for id, result in rows])
        elif job.state == "completed":
            self._write(job.id, [_gemini_row(id, *result) for id, result in rows if result])

    def _write(self, file, rows):
        if rows:
            self.files[file] = "".join(json.dumps(row) + "\n" for row in rows).encode()

    def _describe(self, job):
        """Return the job's status in its provider's format."""
        created = datetime.fromtimestamp(job.created_at, UTC).isoformat()
        is_late = 1 < job.looks <= 1 + self.file_delay
        if job.dialect == "openai":
            files = {"output_file_id": job.id, "error_file_id": f"{job.id}errors"}
            status = {"running": "in_progress", "too large": "failed"}.get(job.state, job.state)
            code = "token_limit_exceeded" if job.state == "too large" else "invalid_request"
            errors = {"data": [{"code": code, "message": "it cannot be run"}]} if status == "failed" else None
            about = {"id": job.id, "status": status, "metadata": job.label, "created_at": int(job.created_at)}
            about["request_counts"] = {"completed": sum(status == 200 for status, _ in job.results.values())}
            shown = {name: id for name, id in files.items() if id in self.files and not (is_late and id == job.id)}
            return about | {"errors": errors} | dict.fromkeys(files) | shown
        if job.dialect == "anthropic":
            good = sum(status == 200 for status, _ in job.results.values())
            counts = {
                "processing": 0,
                "succeeded": good,
                "errored": len(job.results) - good,
                "canceled": 0,
                "expired": 0,
            }
            rest = {"running": "processing", "cancelled": "canceled"}.get(job.state, "expired")
            counts[rest] = len(job.requests) - len(job.results)
            url = None if job.state == "running" else f"{self.url}/messages/batches/{job.id}/results"
            about = {
                "id": job.id,
                "created_at": created,
                "request_counts": counts,
                "results_url": None if is_late else url,
            }
            return about | {"processing_status": "ended" if url else "in_progress"}
        state = "BATCH_STATE_" + {"completed": "succeeded", "too large": "failed"}.get(job.state, job.state).upper()
        output = {"output": {"responsesFile": f"files/{job.id}"}} if job.id in self.files and not is_late else {}
        failure = {"code": 8 if job.state == "too large" else 3, "message": "it cannot be run"}
        operation = {"name": f"batches/{job.id}", "metadata": {"displayName": job.label, "state": state, **output}}
        return operation | ({"error": failure} if state.endswith("FAILED") else {})


def _key(request):
    """Return the API key that a request carries."""
    return next(filter(None, map(request.headers.get, ("x-api-key", "x-goog-api-key", "authorization"))))


def _openai_row(id, result):
    if result is None:
        return {"custom_id": id, "response": None, "error": {"code": "batch_expired", "message": "expired"}}
    return {"custom_id": id, "response": {"status_code": result[0], "body": result[1]}, "error": None}


def _anthropic_row(id, result, state):
    if result is None:
        return {"custom_id": id, "result": {"type": "canceled" if state == "cancelled" else "expired"}}
    if result[0] == 200:
        return {"custom_id": id, "result": {"type": "succeeded", "message": result[1]}}
    detail = result[1]["error"] | {"type": "invalid_request_error" if result[0] == 400 else "api_error"}
    return {"custom_id": id, "result": {"type": "errored", "error": {"type": "error", "error": detail}}}


def _gemini_row(id, status, body):
    if status == 200:
        return {"key": id, "response": body}
    return {"key": id, "error": body["error"] | {"code": 3 if status == 400 else 13}}
