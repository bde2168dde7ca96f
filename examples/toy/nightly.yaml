# A study to schedule and retry in Prefect's UI. Its simulated model drops 3% of its calls.
#   alphalaw serve examples/toy/nightly.yaml
name: nightly
models: [flaky]
model_settings:
  flaky: {id: "function/models.py:flaky"}
datasets: [sums.csv]
limit: 100
conditions: [varied]
afresh: true
simulated: true
