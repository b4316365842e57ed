defaults:
  - command
  - _self_

project: ${oc.env:WANDB_PROJECT,lsld-lightning}
entity: ${oc.env:WANDB_ENTITY,null}  # null is your own
name: LSLD experiments
dry_run: false   # build and list the panels, and send nothing
data_dir: null   # accepted as by every command, and never read
output_dir: outputs/dashboard

hydra:
  help:
    header: Create a W&B workspace with calibration curves, a leaderboard, the lambda grid and the ablation.
