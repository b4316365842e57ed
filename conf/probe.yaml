defaults:
  - command
  - _self_
  - panel: null

checkpoint: null  # a model.ckpt, or the folder that holds one. It flags a text at a rate of 0.5
question: null    # the one to probe, of a checkpoint that answers several
models: []        # your own model classes that it may hold
panel_file: null  # set by panel=FILE.yaml
cases: null       # your own: text, and optionally test, group, toxic (the right verdict) and template
encoding: utf-8
device: auto
data_dir: null    # accepted as by every command, and never read
output_dir: outputs/probes

hydra:
  help:
    header: Test whether a model or a panel of moderators mistakes a mention of a group for toxicity.
