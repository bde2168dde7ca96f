# The study that test_agent.py runs. Put your own agent and problems here.
models: [agent]
model_settings:
  agent: {id: "function/../toy/models.py:sycophant"}
datasets: [../toy/sums.csv]
limit: 300
elicitations: [answer]
conditions: [pushback]
