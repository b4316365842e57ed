# @package _global_
# The paper's figures 4 and 5: each group's majority label. These jobs are among those of `main`.
output_dir: outputs/experiments
logger:
  group: subgroups
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: dices350,crehate,dices990,d3
      model: lsld,hierarchical,multi_task,multi_task_demo,single_task,irpm
