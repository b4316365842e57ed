moderators:
  - {name: detoxify, kind: huggingface, model: unitary/unbiased-toxic-roberta, label: toxicity, activation: sigmoid}
