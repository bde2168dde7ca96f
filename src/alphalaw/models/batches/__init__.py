"""The providers' batch APIs, which answer within a day at half the price.

gateway.py    Queues a model's calls, submits them as batches and stores the results. Start here.
pacing.py     How large the next batch may be, and when it may go.
service.py    The interface that hides the differences between the providers.
openai.py, anthropic.py, gemini.py  That interface for each provider.
"""
