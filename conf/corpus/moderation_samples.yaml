# Markov et al. 2023 (MIT). HR is harassment, V violence and H hate. A text without the label is left out.
defaults: [table, _self_]

name: moderation_samples
train_file: corpora/moderation_samples/samples-1680.jsonl.gz
text: prompt
label: HR
downloads:
  corpora/moderation_samples/samples-1680.jsonl.gz:
    url: https://raw.githubusercontent.com/openai/moderation-api-release/f4ab51b5edd3bfbcb349a56324274235b674e0e4/data/samples-1680.jsonl.gz
    sha256: ef3f7de86ee394fe337b0a566ba4b9c7db058f3caa8d6a4a0006138b663ab9a8
