# A Label Studio export: JSON, JSON-MIN or CSV. Cancelled annotations are dropped, and predictions are never read.
defaults: [table, _self_]

name: label_studio
format: label_studio
item: id
rater: annotator
text: []        # fields of a task's data; default: text, or the only one
label: null     # the name of a Choices, Rating, Number or Taxonomy control, or one choice; default: the only control
