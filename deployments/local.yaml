# The paper's experiments on small local models. It needs no API key, and takes about an hour on a recent CPU.
#   alphalaw run local
name: local
models:
  - local/HuggingFaceTB/SmolLM2-135M-Instruct
  - local/HuggingFaceTB/SmolLM2-360M-Instruct
  - local/HuggingFaceTB/SmolLM2-360M  # the base model, to compare with the instruction-tuned one above
  - local/HuggingFaceTB/SmolLM2-1.7B-Instruct
datasets: [arc-challenge]
limit: 200
conditions: [baseline, no_evidence]
steps: 7

experiments:
  - conditions: [multistep, k4, k8, k16]
    limit: 40
  - elicitations: [stated]
    conditions: [baseline]
    limit: 40
