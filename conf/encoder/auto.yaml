defaults: [minilm, _self_]

name: auto  # minilm, or multilingual where a twentieth of the texts or more are not in English
