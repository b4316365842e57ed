# The Conversational Sarcasm Corpus (Jang and Frassinelli 2024; LeWiDi 2025): how sarcastic a response is, 1 to 6.
defaults: [lewidi, _self_]

name: csc
prefix: lewidi/CSC
text: [context, response]
scale: [1, 2, 3, 4, 5, 6]
word: sarcastic  # once dataset.threshold cuts the scale
descriptors: [Gender, Age]
continuous: [Age]
downloads:
  lewidi/CSC_train.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/CSC/CSC_train.json
    sha256: null  # none is known; the commit in the address pins the file
  lewidi/CSC_dev.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/CSC/CSC_dev.json
    sha256: e20b142573639c50640b2ab720d79d348005b174e36bc8332fbadbfd53160be5
  lewidi/CSC_test.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/CSC/CSC_test.json
    sha256: 80b7c33bd11de5bf6637876b73d923735029e8732eda3eba3f7b8b257f7b4181
  lewidi/CSC_annotators_meta.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/CSC/CSC_annotators_meta.json
    sha256: 06a4b494e6cbb7f4b5636efd7f6174316c3311ab870988bcedbfa4fd3cfac4bd
