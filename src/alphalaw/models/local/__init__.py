"""Running open models on this machine: `local/ID` with transformers, and `vllm/ID` with a vLLM server.

A call to a `local/` model passes through these modules, in this order. The first group runs in alphalaw's own process:

- `local_model` is what the route and the sender use. It calls the other four.
- `weights` finds the model and identifies its version, without loading it.
- `devices` decides where it runs, and in which precision.
- `jobs` turns the call into a job.
- `engine` sends the job to a worker process and awaits the reply.

The rest run in a worker process, of which there is one for each device:

- `worker` receives jobs, and decides which model runs next.
- `loaded` keeps models in memory. `network` loads one, with `families`, `half_precision` and `adapters`.
- `template` turns the conversation into tokens, and `vocabulary` knows what each token means.
- `scheduler` turns jobs into rows, and steps them until their replies are complete.
- `batch` defines a row and a batch. `packed` is the fast batch, built on `pool` and `attention`. `padded` is the batch
  for families that cannot be packed.
- `sampling` draws every row's next token on the device.
- `completion` writes one choice of a reply, with the help of `thinking`, `grammar` and `next_word`.

`vllm_server` starts and stops the server of a `vllm/` model. `watchdog` stops that server if alphalaw is killed.
"""
