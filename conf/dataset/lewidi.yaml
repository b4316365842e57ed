# Files in the format of the LeWiDi shared tasks. Labels other than 0 and 1 need dataset.scale or dataset.classes.
defaults: [table, _self_]

name: lewidi
format: lewidi
ratings_file: null
prefix: null               # FOLDER/NAME, for NAME_train.json, NAME_dev.json and NAME_test.json
parts: [train, dev, test]  # the files to read
text: []                   # default: all segments of an item's text, in order
split: split
encoder: null              # the choice from conf/encoder that suits the texts' language
