# Surge AI's toxicity sample (MIT): posts from social media.
defaults: [table, _self_]

name: surge
train_file: corpora/surge/toxicity_en.csv
label: is_toxic
positive: [Toxic]
negative: [Not Toxic]
downloads:
  corpora/surge/toxicity_en.csv:
    url: https://raw.githubusercontent.com/surge-ai/toxicity/ea80324b95ed7e3cc787bdb6faeb763fcc0ae258/toxicity_en.csv
    sha256: 3bfcdd54ab90c8bab232235226a00e28b0d457c3c19e87230f73dde1880e6c44
