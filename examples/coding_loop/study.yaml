# Does round 3 pay, and does the agent trust a flaky failure? Visible tests verify, and hidden tests grade.
#   alphalaw run examples/coding_loop/study.yaml
#   alphalaw run examples/coding_loop/study.yaml --model gpt-5.2 --budget 2
# The tests run the code that the agent writes, with your rights. Run a language model's code in a container.
name: coding-loop
models: ["function/agent.py:respond"]
datasets: [problems.jsonl]
grader: {function: "checks.py:hidden_tests", concurrency: 4}
conditions:
  - name: tests
    verifier: {function: "checks.py:visible_tests", concurrency: 4}
    feedback: "{verdict}"
    steps: 3
  - name: flaky
    like: tests
    verifier: {function: "checks.py:flaky_tests", concurrency: 4}
