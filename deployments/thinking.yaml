# When does a model make up its mind, and does thinking make it harder to correct?
#   alphalaw run thinking
#   alphalaw run thinking --model local/HuggingFaceTB/SmolLM3-3B --dataset arc-challenge --limit 240
name: thinking
conditions:
  - {name: along, cuts: 10}                                  # its belief at each tenth of its reasoning
  - {name: borrowed, like: along, trace_control: borrowed}   # the same length of another problem's reasoning
  - {name: run_on, like: along, trace_control: run_on}       # a forced answer, and then the one it would have reached
  - {name: deep, like: varied, thinking_share: [0, 0.5, 1]}  # the profile after none, half or all of its reasoning
