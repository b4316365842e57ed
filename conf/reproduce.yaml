defaults:
  - command
  - _self_

hardware: cpu     # cpu leaves out the full irpm | gpu runs everything, in bf16 mixed precision
experiments: []   # default: all of experiments/
datasets: []      # default: all that the experiments name
overrides: []     # passed on to train, such as ["logger=csv"]
data_dir: null
output_dir: outputs/experiments
dry_run: false    # print the commands and what is left out, and stop

hydra:
  help:
    header: Run every experiment that can run here, and build one report.
