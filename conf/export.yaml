defaults:
  - command
  - _self_
  - trainer: auto

checkpoint: ???   # a model.ckpt, or the folder that holds one. Leave it in its run folder, whose texts are used
models: []        # your own model classes that it may hold
texts: null       # a file of further texts like those that the model will meet. They need no ratings
text: null        # its text columns; default: those that the model was trained on, else text
encoding: utf-8
terms: null       # for the model card: who labelled your data, and on what terms
license: null     # for the model card: the Hub's name of the licence that you give it, such as cc-by-4.0

student:
  backbone: auto  # auto: the prior of the model's size, or outside English its encoder | toxicity | toxicity_mpnet | a name
  texts: 8000     # the most that it learns from; with few real texts, it takes fewer
  epochs: auto    # of fine-tuning, if a head alone is not close enough; auto: 2, but 0 for a large encoder on a CPU
  width: 1.0      # the share of its feed-forward units to keep; fewer give a faster and rougher copy
  learning_rate: 1.0e-4
  batch_size: 16

seed: 0
data_dir: null    # accepted as by every command, and never read
output_dir: outputs/exported

hydra:
  help:
    header: Distil a checkpoint into a Hugging Face text classifier, which needs none of this package and holds no rater.
