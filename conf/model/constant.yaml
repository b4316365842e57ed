_target_: lsld_lightning.models.baselines.constant.Constant
name: constant
by_rater: false
prior_ratings: 2.0  # added to each rater's own, at the overall rate
