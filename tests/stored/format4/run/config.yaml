data_dir: null
output_dir: run
dataset:
  name: table
  ratings_file: ratings.csv
  items_file: null
  raters_file: null
  encoding: utf-8
  item: item_id
  rater: rater_id
  rater_per_file: false
  text:
  - text
  pair: null
  label: label
  lists: false
  split: null
  wide: false
  slots: false
  descriptors: []
  continuous: []
  positive: []
  negative: []
  abstain: []
  no_answer: []
  scale: []
  classes: []
  threshold: null
  questions:
  - insult
  - threat
  question: null
  multi_label: false
  order: file
  repeated_ratings: auto
  conflicting_profiles: first
  conflicting_texts: error
  escaped_texts: false
  exclude_raters: []
  replace: null
  vicarious: null
  subset: null
  source: null
  date: null
  date_format: null
  removal: null
  item_columns: []
  rater_columns: []
  rating_columns: []
  toxicity: true
  word: null
  synthetic: true
  shuffle_descriptors: false
model:
  _target_: lsld_lightning.models.baselines.constant.Constant
  name: constant
  by_rater: false
  prior_ratings: 2.0
human_values:
  'n': auto
  file: null
  encoding: null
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
  rank: 16
  learning_rate: 0.001
  epochs: 2.0
  batch_size: 32
  accumulate: 1
  max_tokens: 128
  warmup_share: 0.06
  clip_gradients: 1.0
  checkpoint_every: 100
  name: sentence-transformers/all-MiniLM-L6-v2
  fine_tune: false
  parts: 3
split:
  name: items
  folds: 5
  validation_share: 0.2
  train_on_dev: false
trainer:
  accelerator: auto
  devices: 1
  precision: 32-true
  strategy: auto
evaluation:
  population: own
  threshold: even_split
  min_group_ratings: 3
  min_group_items: 10
fold: 0
seed: 0
jobs: 1
logger:
  name: csv
  project: null
  entity: null
  group: null
  tags: []
  mode: auto
  upload_texts: false
dry_run: false
