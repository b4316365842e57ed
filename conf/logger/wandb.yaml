name: wandb
project: null         # default: WANDB_PROJECT, else lsld-lightning
entity: null          # default: WANDB_ENTITY, else your own
group: null           # default: WANDB_RUN_GROUP, else in a multirun the name of output_dir
tags: []              # beside those of WANDB_TAGS
mode: auto            # auto: as WANDB_MODE or `wandb offline` says, else online when logged in | online | offline
upload_texts: false   # true also logs a table of the test items' texts
