"""Calling models through litellm."""
