defaults:
  - command
  - judged
  - _self_
  - dataset: null

by: []              # descriptors to group raters by; default: every categorical one
permutations: 1000  # shuffles behind each group's p-value
output_dir: outputs/audit-${oc.select:dataset.name,verdicts}

hydra:
  help:
    header: Audit who agrees with whom, among rater groups and machines.
