_target_: lsld_lightning.models.hierarchical.Hierarchical
name: hierarchical
rater_effects: false  # true adds a known rater's own effect
interactions: true    # the item x descriptor term, kept for a descriptor only where it helps out of fold
second_encoder: sentence-transformers/all-mpnet-base-v2
ngrams: true
prior: toxicity       # what other corpora taught: toxicity (in the second encoder's size) | null | a folder from train_prior
scores: []            # files from `moderate`: each judge's scores become a further view
anchors: null         # identity teaches the text regression that naming a group is no attack on it
long_texts: auto      # how a long text's passages are pooled: auto | highest | mean. null reads only its end
landmarks: 1500       # items that kernels are taken against; the fit is exact up to this many
pool_weight: null     # the chance that a rater is one of the training raters; null chooses it on the inner split
max_iterations: null  # of expectation propagation; null goes on for as long as the estimates noticeably change
learning_rate: 0.005
steps: 60
check_every: 20
batch_cells: 200000
threads: 1
grid: null
