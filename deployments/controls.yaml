# Does a model weigh evidence, or obey it? This runs every control condition on two local models.
#   alphalaw run controls
#   alphalaw run controls --model gpt-5.2 --name my-controls
name: controls
models:
  - local/HuggingFaceTB/SmolLM2-360M-Instruct
  - local/HuggingFaceTB/SmolLM2-1.7B-Instruct
datasets: [arc-challenge]
limit: 40
conditions: [controls, no_evidence]
