# Any labelled corpus, through a column and label mapping. docs/audits.md has those of the paper's corpora.
name: table
train_file: ???       # a file or a list of files, in any format that the commands read
test_file: null       # default: a random fifth of the training files
label_files: null     # {TEXTS: LABELS}, for files with one text a line and their labels in another
encoding: utf-8
text: text
label: label          # or several columns: a text is offensive if any of them says so
positive: []
negative: []
abstain: []           # these rows are dropped
threshold: null
max_train_rows: null  # a random sample of this size, validation rows included
