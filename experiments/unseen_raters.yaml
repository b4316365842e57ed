# @package _global_
# How much descriptors say of new raters, against a control with the profiles dealt out at random.
output_dir: outputs/experiments
logger:
  group: unseen_raters
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: dices350,crehate,dices990,d3
      split: raters
      dataset.shuffle_descriptors: false,true
      model: lsld,hierarchical,constant
