defaults:
  - command
  - _self_
  - corpus: table
  - trainer: auto
  - logger: wandb

classifier:  # the recipe of the noise audit's appendix B
  backbone: google-bert/bert-large-cased
  learning_rate: 1.0e-5
  batch_size: 64
  accumulate: 1
  epochs: 3
  warmup_share: 0.1
  clip_gradients: 1.0
  max_tokens: 256
  checks_per_epoch: 10
  patience: 10   # checks without a lower validation loss

seed: 0
data_dir: null
output_dir: outputs/moderators/${corpus.name}

hydra:
  help:
    header: Fine-tune an encoder to flag offensive texts, and save it as a Hugging Face model folder.
