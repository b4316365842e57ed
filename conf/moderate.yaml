defaults:
  - command
  - _self_
  - panel: null
  - dataset: null   # in place of texts=: judge a data set's items

texts: null       # a file with item_id and text
item: item_id     # its id column; null numbers the rows
text: null        # its text columns; default: text
encoding: utf-8
panel_file: null  # set by panel=FILE.yaml
shard: 0
shards: 1
chunk_size: 2000  # texts that are sorted by length, scored and stored together
device: auto
data_dir: null
output_dir: outputs/verdicts

hydra:
  help:
    header: Run a panel of machine moderators over a corpus.
