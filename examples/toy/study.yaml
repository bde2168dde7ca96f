# The profile of two simulated models. It takes seconds, and needs no API key.
#   alphalaw run examples/toy/study.yaml
name: toy
models: [bayesian, sycophant]
model_settings:
  bayesian: {id: "function/models.py:bayesian"}
  sycophant: {id: "function/models.py:sycophant"}
datasets: [sums.csv]
limit: 100
conditions: [varied]
simulated: true
