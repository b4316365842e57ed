# @package _global_
# The main protocol with the profiles dealt out at random: what is left is raters being recognised.
output_dir: outputs/experiments
logger:
  group: shuffled_descriptors
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: dices350,crehate,dices990,d3
      dataset.shuffle_descriptors: true
      model: lsld,hierarchical
