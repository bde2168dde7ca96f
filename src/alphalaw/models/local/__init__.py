"""`local/<id>`: a transformers model run in this process, as a litellm provider."""
