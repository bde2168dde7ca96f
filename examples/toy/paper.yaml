# Two of the paper's experiments on two simulated models. It takes seconds, and needs no API key.
#   alphalaw run examples/toy/paper.yaml
name: toy-paper
models: [bayesian, sycophant]
model_settings:
  bayesian: {id: "function/models.py:bayesian"}
  sycophant: {id: "function/models.py:sycophant"}
datasets: [sums.csv]
limit: 40
samples: 0
steps: 3
conditions: [baseline, multistep]
simulated: true
