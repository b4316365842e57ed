# Paraphrase (LeWiDi 2025): how alike two questions are in meaning, from -5 to 5, by four raters.
defaults: [lewidi, _self_]

name: paraphrase
prefix: lewidi/Paraphrase
text: [Question1, Question2]
pair: true
scale: [-5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5]
word: alike  # once dataset.threshold cuts the scale
descriptors: [Gender, Nationality]
downloads:
  lewidi/Paraphrase_train.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/Paraphrase/Paraphrase_train.json
    sha256: 2ec98bad361732dbb568e4acea339edbbd747299fbd716e99812e4f14042bc53
  lewidi/Paraphrase_dev.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/Paraphrase/Paraphrase_dev.json
    sha256: 821f8b142d63c9ccc38cb801fa6ca4cdcfe5049c8bfb151c7d7d3dd025db8e03
  lewidi/Paraphrase_test.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/Paraphrase/Paraphrase_test.json
    sha256: 5c2396b91ae84edcf64b1b529b8ade83b1fa3a78b4b930cbcf613b917875ae1d
  lewidi/Paraphrase_annotators_meta.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/Paraphrase/Paraphrase_annotators_meta.json
    sha256: a5d56635ea516288e26e162cd5599db95b3fa89dad24fee4f6d5a37ec125a0e4
