# @package _global_
# Distributions over all raters, which removes what can be gained from knowing who rated an item.
output_dir: outputs/experiments
logger:
  group: pool
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: dices350,crehate,dices990,d3
      evaluation.population: pool
      model: lsld,hierarchical,multi_task,constant_by_rater
