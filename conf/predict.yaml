defaults:
  - command
  - _self_
  - human_values: default
  - llm: deepseek

checkpoint: ???         # a model.ckpt, or the folder that holds one
models: []              # your own model classes that it may hold, such as [my_models.Additive]
texts: ???              # a file with item_id and text; or -, for a text on each line of standard input, and CSV on standard output
item: item_id           # its id column; null numbers the rows
text: null              # its text columns; default: those that the model was trained on, else text
encoding: utf-8
by: null                # descriptors, or intersections such as gender+race: adds a row for each of their groups
population: null        # a file of profiles with optional weights; default: the training raters
ratings: null           # a few labels by new people (rater_id, text, label); the predictions are then for them
scores: []              # for a model trained with model.scores: files from `moderate` with the same judges
seats: null             # how many raters the interval is for; default: the sum of whole weights, else as in training
generate_values: false  # true asks llm.model for the values that the cache lacks
batch_size: 2000
device: auto
data_dir: null          # accepted as by every command, and never read
output_dir: outputs/predictions

hydra:
  help:
    header: Predict the share of people who will find each text toxic.
