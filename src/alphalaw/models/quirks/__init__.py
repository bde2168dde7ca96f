"""Changing a request to suit what a provider accepts. No change made here alters a call key.

adapter.py     Applies the changes, and learns from a provider's rejections which ones it needs. Start here.
rejections.py  Reads from an error message which parameter the provider objects to.
tool_turns.py  The changes to a conversation that holds a tool's result.
llama_cpp.py   The form in which llama.cpp takes a part of a model's thinking.
claude.py      Claude's prompt cache, and its field for a JSON schema.
"""
