# ConvAbuse (Cercas Curry et al. 2021, CC BY 4.0) with all 13 of its questions. Pick some with dataset.questions=[...].
defaults: [table, _self_]

name: convabuse_full
ratings_file: convabuse_full/ConvAbuseEMNLPfull.csv
item: null
rater: annotator_id
text: [prev_agent, prev_user, agent, user]
label: null
subset: bot
repeated_ratings: first
known_questions:
  severity:  # from -3 (very abusive) to 1 (not abusive); below 0 is abusive
    label: [is_abuse.-3, is_abuse.-2, is_abuse.-1, is_abuse.0, is_abuse.1]
    scale: [-3, -2, -1, 0, 1]
    positive: [-3, -2, -1]
    negative: [0, 1]
    toxicity: true
    word: abusive
  # Only those who found a text abusive were asked the rest, so 1 means "abusive, and in this way".
  ableism: {label: type.ableism}
  homophobic: {label: type.homophobic}
  intellectual: {label: type.intellectual}
  racist: {label: type.racist}
  sexist: {label: type.sexist}
  sex_harassment: {label: type.sex_harassment}
  transphobic: {label: type.transphobic}
  target_generalised: {label: target.generalised}
  target_individual: {label: target.individual}
  target_system: {label: target.system}
  explicit: {label: direction.explicit}
  implicit: {label: direction.implicit}
replace:  # an underscore stands for a turn before the conversation began
  prev_agent: [["^_$", ""]]
  prev_user: [["^_$", ""]]
  agent: [["^_$", ""]]
downloads:
  convabuse_full/ConvAbuseEMNLPfull.csv:
    url: https://raw.githubusercontent.com/amandacurry/convabuse/c0a9469f48956e868276c605d499010ea3c7c0d0/1_full/ConvAbuseEMNLPfull.csv
    sha256: c054ed30375651cd234930eada705fee6fcad79f86bdca45c1e557284b6b1af4
