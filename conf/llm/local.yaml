# A server with OpenAI's API on this machine, such as `transformers serve`.
defaults: [deepseek, _self_]

model: openai/HuggingFaceTB/SmolLM2-360M-Instruct
api_base: http://127.0.0.1:8000/v1
concurrency: 2
max_tokens: 128
