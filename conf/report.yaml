defaults:
  - command
  - _self_

runs: ???           # the output_dir of a run or a sweep; searched at any depth
external: []        # other systems' predictions: item_id, probability, and optionally rater_id and fold
encoding: utf-8     # of those files
data_dir: null      # accepted as by every command, and never read
output_dir: ${runs}

hydra:
  help:
    header: Merge finished runs into summary.csv and one self-contained page.
