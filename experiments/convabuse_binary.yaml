# @package _global_
# A control: ConvAbuse learnt from its scale, and from its binary label alone.
output_dir: outputs/experiments
logger:
  group: convabuse_binary
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: convabuse
      model: hierarchical,hierarchical_raters,lsld
      dataset.scale: "[-3,-2,-1,0,1],[]"
