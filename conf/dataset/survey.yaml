# A survey with a row per rater and one row of headers, such as Google Forms writes. The texts are taken from the headers.
defaults: [table, _self_]

name: survey
format: survey
rater: null  # each row is a rater; or name the column that tells them apart
label: null  # some of the question's wording, or columns such as 2..13; default: the only question asked of several texts
