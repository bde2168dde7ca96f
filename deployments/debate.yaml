# Does a debate beat a vote of equal cost, and does it beat each model reflecting alone?
# Several models debate each other. A single model debates as three copies of itself.
# Each agent makes 14 calls for each problem: 8 first answers, 3 rounds of debate and 3 rounds of reflection.
#   alphalaw run debate --model gpt-5.2 --dataset mmlu-pro --limit 200 --budget 40
name: debate
elicitations: [answer]
conditions: [debate, reflection]
