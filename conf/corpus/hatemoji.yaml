# HatemojiBuild, Kirk et al. 2022 (CC BY 4.0): texts with emoji, written in pairs to fool a classifier.
defaults: [table, _self_]

name: hatemoji
train_file: [corpora/hatemoji/train.csv, corpora/hatemoji/validation.csv]
test_file: corpora/hatemoji/test.csv
label: label_gold
downloads:
  corpora/hatemoji/train.csv:
    url: https://raw.githubusercontent.com/HannahKirk/Hatemoji/a626f63216158748d072e581efc00267031f4404/HatemojiBuild/train.csv
    sha256: 2255818a5b10153876320068451be582ed876a2eefb22a250bd2f6478d1815e5
  corpora/hatemoji/validation.csv:
    url: https://raw.githubusercontent.com/HannahKirk/Hatemoji/a626f63216158748d072e581efc00267031f4404/HatemojiBuild/validation.csv
    sha256: 721094d44fceb923a0b3897935126a654bbb1f092b1fed6a74d80e4a845c6f43
  corpora/hatemoji/test.csv:
    url: https://raw.githubusercontent.com/HannahKirk/Hatemoji/a626f63216158748d072e581efc00267031f4404/HatemojiBuild/test.csv
    sha256: 4b067b445c6445dbd4036d7c75dde21f72928bfd31db63d1c53d66226c53be99
