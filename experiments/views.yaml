# @package _global_
# An ablation of hierarchical's views: with and without the prior, the second encoder and the n-grams.
output_dir: outputs/experiments
logger:
  group: views
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: dices350,crehate,convabuse,md_agreement
      model: hierarchical,hierarchical_fast
      model.prior: toxicity,null
      model.ngrams: true,false
