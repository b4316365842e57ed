# A linear classifier from the extra "profanity". It is fast, and needs no download.
moderators:
  - {name: profanity, kind: callable, function: "profanity_check:predict_prob"}
