# Fine-tuned, for a GPU: add trainer=gpu. On a CPU it takes days.
defaults: [minilm, _self_]

name: FacebookAI/roberta-large
fine_tune: true
parts: 5
epochs: 3
learning_rate: 3.0e-4
max_tokens: 256
