# VOICED (Weerasooriya et al. 2023), post by post: each group's verdicts, and nine classifiers' majority.
name: voiced_posts
posts_file: voiced/voiced_data level_20231015 with_date.xlsx
item: comment_id  # not the comment_id of the rater-level file
text: comment_text
escaped_texts: true
subset: dataset_bin
source: dataset
date: published_at
judges:
  machines: ml
  Democrat: DEM
  Republican: REP
  Independent: IND
  Democrat for Republican: DEM_REP
  Democrat for Independent: DEM_IND
  Republican for Democrat: REP_DEM
  Republican for Independent: REP_IND
  Independent for Democrat: IND_DEM
  Independent for Republican: IND_REP
replace:
  dataset_bin: [['^.*(gun|abortion).*$', '\1'], ['^.*_.*$', general]]
  published_at: [['^-1$', '']]
downloads:
  voiced/voiced_data level_20231015 with_date.xlsx:
    url: https://raw.githubusercontent.com/Homan-Lab/rater_cohesion_public/d09bf678187ecf69bb3be41611b0ea7f20229775/voiced_data%20level_20231015%20with_date.xlsx
    sha256: 677b4221629bdd1498b3a450a661f720b6ece03b715123f47081ca7b177352fa
