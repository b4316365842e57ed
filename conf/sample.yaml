defaults:
  - command
  - judged
  - _self_

size: 300       # a multiple of 30
keyword: null   # only texts with a word that starts so
question: null  # the one to stratify by, where the verdicts answer several
output_dir: outputs/sample

hydra:
  help:
    header: Draw a stratified sample of items for a human study, in batches of 30.
