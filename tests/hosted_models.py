"""The hosted models that the tests of `alphalaw.models` use, and the checks that several of those tests share."""

from harness import in_ledger

GPT = "gpt-5.2"
CLAUDE = "claude-sonnet-4-6"
GEMINI = "gemini/gemini-2.5-flash"
LLAMA = "together_ai/meta-llama/Llama-3.3-70B-Instruct-Turbo"
ONE_OF_EACH_FORMAT = [GPT, CLAUDE, GEMINI, LLAMA]
BATCH_MODELS = [GPT, CLAUDE, GEMINI]


def spent(workspace):
    """Return the dollars that the workspace's one study has been charged."""
    return in_ledger(workspace, "select spent_usd from studies")


def batch_sizes(server):
    """Return the number of requests in each batch that the server was sent, in order."""
    return [len(job.requests) for job in server.jobs.values()]


def faults_in_order(*faults):
    """Return a hook for `BatchServer.at`. Each fault is a step and the response to send there instead, once."""
    remaining = list(faults)

    def at_step(step):
        if remaining and remaining[0][0] == step:
            _, response = remaining.pop(0)
            return response
        return None

    return at_step


def assert_each_call_paid_once(workspace, server, n_calls):
    """Check that this many calls were submitted once each and stored, and that nothing else is reserved or charged."""
    assert len(set(server.submitted)) == len(server.submitted) == n_calls
    assert in_ledger(workspace, "select count(*) from calls") == n_calls
    assert in_ledger(workspace, "select count(*) from batches") == 0
    assert in_ledger(workspace, "select count(*) from charges") == 0
