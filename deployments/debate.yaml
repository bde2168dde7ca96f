# Does a debate beat a vote at equal cost, and reflection alone? Several models debate each other, and a lone one
# fields three copies. Each agent takes 14 calls a problem: 8 first answers, 3 rounds of debate and 3 of reflection.
#   alphalaw run debate --model gpt-5.2 --dataset mmlu-pro --limit 200 --budget 40
name: debate
elicitations: [answer]
conditions: [debate, reflection]
