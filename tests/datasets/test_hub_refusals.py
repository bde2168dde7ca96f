"""When the Hugging Face hub refuses a dataset or a model, the user is told why. The hub here is a loopback server."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from alphalaw import InputError
from alphalaw.datasets.dataset import load_dataset
from alphalaw.models.local import weights


@pytest.mark.parametrize(("status", "advice"), [(401, "Set HF_TOKEN"), (403, "Check that HF_TOKEN may read it")])
def test_a_refusal_by_the_hub_is_not_blamed_on_the_connection(tmp_path, monkeypatch, status, advice):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        for fetch in (lambda: load_dataset("mmlu-pro"), lambda: weights.find_weights("someone/model", "float32")):
            with pytest.raises(InputError, match=rf"\({status}\)\. {advice}") as refused:
                fetch()
            assert "connection" not in str(refused.value)
        hub.shutdown()
