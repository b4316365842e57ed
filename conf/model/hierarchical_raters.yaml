defaults: [hierarchical, _self_]

name: hierarchical_raters
rater_effects: true
