"""The providers' batch APIs, which answer within a day at half the price.

gateway.py         Queues a model's calls, submits them as batches and stores the results. Start here.
submitted_call.py  What the ledger keeps about each call while its batch runs.
pacing.py          How large the next batch may be, and when it may go.
service.py         The interface to a batch API, which openai.py, anthropic.py and gemini.py implement.
"""
