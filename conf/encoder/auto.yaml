defaults: [minilm, _self_]

name: auto  # minilm, unless a built-in data set names another for its language
