# A Mechanical Turk batch. Rejected assignments are dropped. "Input." and "Answer." may be left off a column's name.
defaults: [table, _self_]

name: mturk
format: mturk
item: HITId     # if several HITs show one text, name your own id column, or null
rater: WorkerId
text: []        # default: Input.text, or the only Input column. Numbered columns go by their name without the number
label: null     # default: Answer.label, or the only Answer column. An Input column is never read as the answer
