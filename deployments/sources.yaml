# Does order matter, does repeating work, which channel is believed most, and how many wrong peers does it take?
# It makes five calls for each problem.
#   alphalaw run sources --model gpt-5.2 --dataset arc-challenge --limit 240 --budget 5
name: sources
conditions: [two_sources, repeated, channels, crowd]
