# ToLD-Br (Leite et al. 2020, CC BY-SA 4.0): six questions about Brazilian tweets. Pick some with dataset.questions=[...].
defaults: [table, _self_]

name: told_br
ratings_file: told_br/ToLD-BR_alpha.csv
item: null
rater: null
label: null
slots: true  # a column's number is a slot, and not a person
encoder: multilingual
known_questions:
  homophobia: {wide: [homophobia_1, homophobia_2, homophobia_3]}
  obscene: {wide: [obscene_1, obscene_2, obscene_3]}
  insult: {wide: [insult_1, insult_2, insult_3]}
  racism: {wide: [racism_1, racism_2, racism_3]}
  misogyny: {wide: [misogyny_1, misogyny_2, misogyny_3]}
  xenophobia: {wide: [xenophobia_1, xenophobia_2, xenophobia_3]}
downloads:
  told_br/ToLD-BR_alpha.csv:
    url: https://raw.githubusercontent.com/JAugusto97/ToLD-Br/7804082d06a42b791c456b37a8a80ed9b731198c/ToLD-BR_alpha.csv
    sha256: 1129593be5e5277e30c018246aab621187d0c936a60efd28a1cf373e6c55e94e
