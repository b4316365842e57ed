# MultiPICo (Casola et al. 2024; LeWiDi 2025): irony in replies, in nine languages.
defaults: [lewidi, _self_]

name: multipico
prefix: lewidi/MP
text: [post, reply]
descriptors: [Gender, Age, Ethnicity simplified, Nationality]
continuous: [Age]
subset: lang
toxicity: false
word: ironic
encoder: multilingual
downloads:
  lewidi/MP_train.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/MP/MP_train.json
    sha256: null  # none is known; the commit in the address pins the file
  lewidi/MP_dev.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/MP/MP_dev.json
    sha256: 284bd1d9119b46878b9eb18db369e90db53d1e9cf7ce0c519157bac53bd24e29
  lewidi/MP_test.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/MP/MP_test.json
    sha256: da313236d8b6b1cb056c3965751d56c33fffd3d635f53546a924948246ed0ad6
  lewidi/MP_annotators_meta.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/MP/MP_annotators_meta.json
    sha256: 8b0e310e21246884847f36d0e5c54de22e6031c11fd7e5e2447cdd884619ea3e
