# What Prodigy's db-out writes, for the choice or the classification view. Ignored tasks are dropped.
defaults: [table, _self_]

name: prodigy
format: prodigy
item: null            # equal texts are one item; or name a field, such as id or meta.id
rater: _annotator_id  # or _session_id, in a task that lacks it
label: null           # the label that raters accepted or rejected, or one of several options; default: the only question
