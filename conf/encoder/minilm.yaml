name: sentence-transformers/all-MiniLM-L6-v2  # the paper's
fine_tune: false       # true trains a LoRA adapter on each fold's training ratings, whose scores join the model's inputs
parts: 3               # it is trained once without each part, so that the model sees only out-of-sample scores
epochs: 2
learning_rate: 1.0e-3
rank: 16
batch_size: 32
accumulate: 1
max_tokens: 128
checkpoint_every: 100  # steps; the same command resumes from there
