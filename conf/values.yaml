defaults:
  - command
  - _self_
  - dataset: demo
  - human_values: default
  - llm: deepseek

data_dir: null
output_dir: outputs/values-${dataset.name}
dry_run: false   # show the number of calls and their cost, and stop

hydra:
  help:
    header: Have a language model write contrasting human values for each item.
