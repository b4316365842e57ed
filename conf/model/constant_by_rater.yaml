defaults: [constant, _self_]

name: constant_by_rater
by_rater: true
