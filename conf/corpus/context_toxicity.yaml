# Pavlopoulos et al. 2020 (Apache-2.0): Wikipedia comments, 1% toxic. The `api` column is a classifier's, and isn't read.
defaults: [table, _self_]

name: context_toxicity
train_file: [corpora/context_toxicity/gc.csv, corpora/context_toxicity/gn.csv]
downloads:
  corpora/context_toxicity/gc.csv:
    url: https://raw.githubusercontent.com/ipavlopoulos/context_toxicity/5df49c294e6a41f0ba351e65fda7c315aa4cc168/data/CAT_LARGE/gc.csv
    sha256: 7939002c35bfdaf4c406e8fb7e206dfe5a6801b24f60bf6faa51442a26701dea
  corpora/context_toxicity/gn.csv:
    url: https://raw.githubusercontent.com/ipavlopoulos/context_toxicity/5df49c294e6a41f0ba351e65fda7c315aa4cc168/data/CAT_LARGE/gn.csv
    sha256: def84ddcff46dfd628e3d37c9c81b9cb81d7cf35e82197212a5758c0d24fb667
