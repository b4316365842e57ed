# Davidson et al. 2017 (MIT). Hate speech (0) and offensive language (1) are offensive; neither (2) is not.
defaults: [table, _self_]

name: ahsd
train_file: corpora/ahsd/labeled_data.csv
text: tweet
label: class
positive: [0, 1]
negative: [2]
downloads:
  corpora/ahsd/labeled_data.csv:
    url: https://raw.githubusercontent.com/t-davidson/hate-speech-and-offensive-language/cb50f7e9eb855a99abc51423bf40df0e26d6fe30/data/labeled_data.csv
    sha256: fcb8bc7c68120ae4af04a5b9acd58585513ede11e1548ebf36a5c2040b6f6281
