# A Qualtrics export, with a row per response and a column per item. The texts are taken from its row of questions.
defaults: [table, _self_]

name: qualtrics
format: qualtrics
rater: ResponseId
label: null       # the question or questions that rate the items, such as Q1; default: the only matrix or loop
no_answer: [-99]  # what Qualtrics can write for a question that was seen and not answered
