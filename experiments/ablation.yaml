# @package _global_
# The paper's table 3: the number of values, and the KL term.
output_dir: outputs/experiments
logger:
  group: ablation
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: dices350,crehate,dices990
      model: lsld
      human_values.n: 0,1,2
      model.lambda1: 0.0,0.13157894736842105
