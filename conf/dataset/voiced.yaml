# VOICED (Weerasooriya et al. 2023), rater by rater: first-person and vicarious offense in YouTube comments.
defaults: [table, _self_]

name: voiced
ratings_file: voiced/voiced_public_20240129.xlsx
item: comment_id
rater: annotator_id
text: [comment_text]
escaped_texts: true
label: PERSON_TOXIC
no_answer: [-1]
descriptors: [annotator_political, gender, age, race, education]
vicarious: {Democrat: DEM_TOXIC, Republican: REP_TOXIC, Independent: IND_TOXIC}
subset: dataset_bin
source: dataset
date: published_at
removal: social
rater_columns: ["2016_election", "2020_election"]
rating_columns: [online]
replace:
  dataset_bin: [['^.*(gun|abortion).*$', '\1'], ['^.*_.*$', general]]
  published_at: [['^-1$', '']]
  social:
    - ['^\s*This comment should be removed\s*$', "yes"]
    - ['^\s*(This comment should be allowed|It depends on the context)\s*$', "no"]
    - ['^-1$', '']
repeated_ratings: first
downloads:
  voiced/voiced_public_20240129.xlsx:
    url: https://raw.githubusercontent.com/Homan-Lab/rater_cohesion_public/d09bf678187ecf69bb3be41611b0ea7f20229775/datasets/voiced/voiced_public_20240129.xlsx
    sha256: null  # none is known; the commit in the address pins the file
