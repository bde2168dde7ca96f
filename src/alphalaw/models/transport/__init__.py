"""Sending one request to a model and getting its reply. Retries, budgets and the ledger are the gateway's job.

senders.py         One class for each way to send: through litellm, straight to a user's server, or to a function.
litellm_client.py  Imports litellm and makes a call with it.
api_keys.py        Decides which API key and headers go to which endpoint.
translator.py      Converts to and from a provider's own format without sending anything, for batches.
"""
