dataset:
  name: demo
  n_items: 10
  n_raters: 6
  ratings_per_item: 6
  group_effect: 0.7
  item_noise: 0.5
  rater_noise: 0.6
  abstention_rate: 0.02
  seed: 0
  shuffle_descriptors: false
model:
  _target_: lsld_lightning.models.constant.Constant
  name: constant_by_rater
  by_rater: true
  prior_ratings: 2.0
human_values:
  'n': 0
  file: null
  missing: error
llm:
  model: deepseek/deepseek-v4-pro
  api_base: null
  api_key_env: null
  concurrency: 8
  timeout: 300.0
  attempts: 6
  backoff: 2.0
  reasks: 2
  max_tokens: null
  temperature: null
encoder:
  name: sentence-transformers/all-MiniLM-L6-v2
split:
  name: items
  folds: 5
  validation_share: 0.2
trainer:
  accelerator: auto
  devices: 1
  precision: 32-true
  strategy: auto
logger:
  name: csv
  project: lsld-lightning
  entity: null
  group: null
  tags: []
  mode: auto
  upload_texts: false
evaluation:
  population: own
  threshold: even_split
  min_group_ratings: 3
  min_group_items: 10
fold: 0
seed: 0
data_dir: null
output_dir: tests/stored/format1/run
dry_run: false
