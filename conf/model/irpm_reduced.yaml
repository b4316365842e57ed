# For a CPU: a small encoder, shorter texts and a cap on steps. Not the paper's model.
defaults: [irpm, _self_]

name: irpm_reduced
backbone: sentence-transformers/all-MiniLM-L6-v2
text_tokens: 64
accumulate: 1
steps: 300
check_every: 100
grid:
  learning_rate: [5.0e-5]
