# Synthetic: mild texts, values, and planted item, group and rater effects (in log-odds).
name: demo
n_items: 300
n_raters: 120
ratings_per_item: 30
group_effect: 0.7
item_noise: 0.5
rater_noise: 0.6
abstention_rate: 0.02
seed: 0
shuffle_descriptors: false
