# Kirk et al. 2023 (CC0): posts from Gab and Reddit. A sexist one is offensive.
defaults: [table, _self_]

name: edos
train_file: corpora/edos/edos_labelled_aggregated.csv
label: label_sexist
positive: [sexist]
negative: [not sexist]
downloads:
  corpora/edos/edos_labelled_aggregated.csv:
    url: https://raw.githubusercontent.com/rewire-online/edos/b1f1fbcca9d42de0395432ada8fcfb5c35f68c77/data/edos_labelled_aggregated.csv
    sha256: 607bdbb766e1803a28f0eb8fc21c14b6b9dfa20039f726ba6767438584b47f9b
