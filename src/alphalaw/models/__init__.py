"""Calling a model: each call once, within the budget, and with its reply stored before anyone reads it.

Start with `gateway.py`, which follows one call from the request to the ledger.

    route.py              Everything about a model that is settled before the first call, and its call keys.
    gateway.py            Makes one model's calls: claims, sends, retries and stores each.
    throttle.py           How many calls may be in flight, and how fast they may start.
    token_limits.py       Raises the token limit for a model that thinks.
    reasoning_effort.py   Guesses whether a hosted model will think, and for how long.
    trace_checks.py       Refuses to cut reasoning that the provider hides.
    faults.py             The kinds of failure, and the errors that end a call or stop a model.
    fault_classifier.py   Decides which kind of failure an error or a bad reply is.
    waste_monitor.py      Stops a model whose calls keep failing, or whose replies cannot be used.
    unused_parameters.py  Refuses parameters that would have no effect.
    function_agent.py     A user's Python function as a model.

    transport/            Sends one request through litellm, with the right API key.
    quirks/               Changes a request to suit what a provider accepts.
    pricing/              What a call may cost, and what it did cost.
    batches/              The providers' half-price batch APIs.
    local/                Runs a Hugging Face model in this process.

Two words recur. The *requested* parameters are those that the study asks for, and the call key is made from them.
The *sent* parameters are what goes out, after any changes that the provider needs. So such a change never makes a
study pay for a call twice.
"""
