# How does a model revise its beliefs? Each problem is assigned one of 24 wordings and one of five reliabilities.
#   alphalaw run profile
#   alphalaw run profile --model gpt-5.2 --dataset arc-challenge --precision 0.1 --budget 5
name: profile
conditions: [varied, varied_hidden]
