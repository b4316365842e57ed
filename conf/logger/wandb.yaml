name: wandb
project: lsld-lightning
entity: null
group: null           # default in a multirun: the name of output_dir
tags: []
mode: auto            # auto: as WANDB_MODE or `wandb offline` says, else online when logged in | online | offline
upload_texts: false   # true also logs a table of the test items' texts
