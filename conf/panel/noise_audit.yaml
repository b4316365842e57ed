# The moderators that `make noise-audit` trains, and a linear classifier.
folder: outputs/moderators
moderators:
  - {name: ahsd, kind: huggingface, model: "${panel.folder}/ahsd"}
  - {name: olid, kind: huggingface, model: "${panel.folder}/olid"}
  - {name: hateval, kind: huggingface, model: "${panel.folder}/hateval"}
  - {name: profanity, kind: callable, function: "profanity_check:predict_prob"}
