# @package _global_
# The paper's table 5: random ratings are hidden, so items and raters are both known.
output_dir: outputs/experiments
logger:
  group: matrix_completion
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: dices350,crehate,dices990,d3
      split: ratings
      model: lsld,hierarchical_raters,multi_task,multi_task_demo,constant_by_rater,irpm
