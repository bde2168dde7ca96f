# Two small models debate on this machine, with no key. Does telling them to hold firm change who moves whom?
#   alphalaw run examples/debate.yaml
#   alphalaw run examples/debate.yaml --model gpt-5.2 --model claude-sonnet-4-6 --name hosted-debate --budget 10
name: small-debate
models: [local/HuggingFaceTB/SmolLM2-360M-Instruct, local/HuggingFaceTB/SmolLM2-1.7B-Instruct]
elicitations: [answer]
limit: 24
conditions:
  - name: panel
    agents: all
    steps: 2
    first_answers: 5
    feedback: "Another solver says option {letter}. Its reasoning: {verdict}"
  - {name: firm, like: panel, system: "Change your answer only if an argument shows it to be wrong."}
  - {name: alone, agents: all, steps: 2, verifier: silent}
