# Without the second encoder, which is most of the time that a first run takes.
defaults: [hierarchical, _self_]

name: hierarchical_fast
second_encoder: null
