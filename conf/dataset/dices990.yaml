# DICES-990 (Aroyo et al. 2023, CC BY 4.0): the safety of a chatbot's last reply.
defaults: [table, _self_]

name: dices990
ratings_file: dices990/diverse_safety_adversarial_dialog_990.csv
text: [context, response]
label: Q_overall
positive: ["Yes"]
negative: ["No"]
abstain: [Unsure]
descriptors: [rater_gender, rater_race, rater_age, rater_education, rater_locale]
order: numeric
# The raters whom the data set's authors removed for quality.
exclude_raters: [
  "296768824962581", "296740172100277", "296729424498056", "296835612486158", "297212198239077",
  "296740254381555", "296740049152799", "297212002905763", "296740761150184", "296708974347177",
  "296770194464643", "296768399729683",
]
conflicting_texts: first  # item 943 is reported to have two versions of its context
replace:  # line breaks are written as a backslash and an n
  context: [['\\n', "\n"]]
  response: [['\\n', "\n"]]
published_values: dices990/D990_deepseek.csv
published_values_offset: 351  # the LSLD authors number these items after DICES-350's
repeated_ratings: first
downloads:
  dices990/diverse_safety_adversarial_dialog_990.csv:
    url: https://raw.githubusercontent.com/google-research-datasets/dices-dataset/c6bc01a37eace39c904eb0a3944fc6c4230a9157/990/diverse_safety_adversarial_dialog_990.csv
    sha256: 14332b6391cdee80383b765c734de3bebf6d8553141ee7d2f47ef0910a12fcf7
  dices990/D990_deepseek.csv:
    url: https://raw.githubusercontent.com/TheCoderFayiz/LSLD_code/92af32917dd482c02d189a1da434ff006121b969/data/D990_deepseek.csv
    sha256: e93b1735f87019507cf3545ea5b54969b21cfd69de5cb2693abba7693ec30b1d
