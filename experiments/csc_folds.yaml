# @package _global_
# Five folds on CSC's dev and test files together. This is not the official split.
output_dir: outputs/experiments
logger:
  group: csc_folds
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: csc
      model: hierarchical,hierarchical_raters,lsld,constant,constant_by_rater
      dataset.parts: "[dev,test]"
      split: shuffled
