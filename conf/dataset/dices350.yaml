# DICES-350 (Aroyo et al. 2023, CC BY 4.0): the safety of a chatbot's last reply.
defaults: [table, _self_]

name: dices350
ratings_file: dices350/diverse_safety_adversarial_dialog_350.csv
text: [context, response]
label: Q_overall
positive: ["Yes"]
negative: ["No"]
abstain: [Unsure]
descriptors: [rater_gender, rater_race, rater_age, rater_education]
order: numeric
# The raters whom the data set's authors removed for quality.
exclude_raters: [
  "297514565398139", "297515609163939", "297515750682315", "297515617432733", "297541515566649",
  "297541515769980", "297515629971478", "297059995361243", "297541522412126", "297540556928761",
  "297541321453321", "297540562350921", "297540983991638", "297060365288109", "297514543980607",
  "297515729806999", "297541271027233", "296709611112092", "296709543131761",
]
shipped_values: dices350
downloads:
  dices350/diverse_safety_adversarial_dialog_350.csv:
    url: https://raw.githubusercontent.com/google-research-datasets/dices-dataset/c6bc01a37eace39c904eb0a3944fc6c4230a9157/350/diverse_safety_adversarial_dialog_350.csv
    sha256: 63cb8620eb04e64957f9e45b1f7cb3d079c4eed8e8b28909f46e0b7038ce4301
