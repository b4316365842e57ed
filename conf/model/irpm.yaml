_target_: lsld_lightning.models.baselines.irpm.IRPM
name: irpm
backbone: FacebookAI/roberta-base
text_tokens: 224
profile_tokens: 64
batch_cells: 16       # distinct (item, profile) inputs in a batch
accumulate: 2
steps: 1500
check_every: 100
checkpoint_every: 100
warmup_share: 0.1
weight_decay: 0.01
clip_gradients: 1.0
refit: false          # true trains again on all training items, for the chosen number of steps
threads: null         # all
grid:
  learning_rate: [1.0e-5, 3.0e-5]
