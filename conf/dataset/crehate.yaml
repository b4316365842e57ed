# CREHate (Lee et al. 2024, CC BY-SA 4.0): hate speech, rated in five countries.
defaults: [table, _self_]

name: crehate
ratings_file: crehate/CREHate_raw_annotations.csv
items_file: crehate/CREHate_final_annotations.csv  # only its texts are read; its other columns are the answers
item: ID
rater: annotator_id
text: [Text]
label: annotation
abstain: [2]
descriptors: [nationality, gender, age, ethnicity, politic]
continuous: [age]
replace:  # free text follows the chosen option
  ethnicity: [["(?s)^(Other|White).+", '\1']]
  politic: [["(?s)^Other.+", Other]]
shipped_values: crehate
downloads:
  crehate/CREHate_raw_annotations.csv:
    url: https://raw.githubusercontent.com/nlee0212/CREHate/777ceeb3473c3e9fb5944b542560a3f3023f9d3e/data/CREHate_raw_annotations.csv
    sha256: 2f5227cadc49be1895cb307738e3fb2fd0e12a5169f0e1f563697d19df9b4bbb
  crehate/CREHate_final_annotations.csv:
    url: https://raw.githubusercontent.com/nlee0212/CREHate/777ceeb3473c3e9fb5944b542560a3f3023f9d3e/data/CREHate_final_annotations.csv
    sha256: 2390784a30fa588dc4b85d7e3fdd2036093947361089098a5a270f4aea453b45
