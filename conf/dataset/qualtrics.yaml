# A Qualtrics export, with a row per response and a column per item. The texts are taken from its row of questions.
defaults: [table, _self_]

name: qualtrics
format: qualtrics
rater: ResponseId
label: null       # the question that rates the items: Q1, some of its wording, or Q1..Q12; default: the only one that could
no_answer: [-99]  # what Qualtrics can write for a question that was seen and not answered
