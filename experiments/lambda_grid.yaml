# @package _global_
# The weights of LSLD's loss (the paper's appendix A.5). The report marks the best on validation CRPS.
output_dir: outputs/experiments
logger:
  group: lambda_grid
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: dices350
      model: lsld
      model.lambda1: 0.0,0.03,0.13157894736842105,0.5
      model.lambda2: 0.00001,0.0001,0.001
