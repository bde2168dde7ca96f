# The design of "The α-Law of Observable Belief Revision in Large Language Model Inference".
#   alphalaw plan paper
#   alphalaw run paper --budget 300
# It needs OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY, TOGETHERAI_API_KEY, and HF_TOKEN for GPQA.
#
# Some of the paper's models are retired, or past the date on which their provider said they would be.
#
#   In the paper       Its id                                    Used here
#   GPT-5.2            gpt-5.2                                   the same
#   Claude Sonnet 4    claude-sonnet-4-20250514, retired         claude-sonnet-4-6
#   Gemini 2.5 Flash   gemini/gemini-2.5-flash, past its date    gemini/gemini-3.8-flash
#   GPT-4              gpt-4, past its date                      gpt-5.2
#   Llama-3.3-70B      as below, past its date                   the same; any server with logprobs can stand in
name: paper
models: [gpt-5.2, claude-sonnet-4-6, gemini/gemini-3.8-flash]
datasets: [gpqa-diamond, theoremqa]
samples: 8
sample_temperature: 0.7
reliability: 0.9
steps: 7
conditions: [baseline, no_evidence]

experiments:
  - datasets: [mmlu-pro]
    limit: 490
  - datasets: [arc-challenge]
    limit: 700
  - models: [gpt-5.2]
    datasets: [gpqa-diamond]
    conditions: [multistep, k4, k8, k16]
  - models: [together_ai/meta-llama/Llama-3.3-70B-Instruct-Turbo]
    datasets: [gpqa-diamond]
    elicitations: [stated, logprobs]
    conditions: [baseline]
