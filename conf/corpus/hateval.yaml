# Basile et al. 2019, English, as TweetEval ships it. 1, hate against women or immigrants, is offensive.
defaults: [table, _self_]

name: hateval
train_file: [corpora/hateval/train_text.txt]
test_file: corpora/hateval/test_text.txt
label_files:
  corpora/hateval/train_text.txt: corpora/hateval/train_labels.txt
  corpora/hateval/test_text.txt: corpora/hateval/test_labels.txt
downloads:
  corpora/hateval/train_text.txt:
    url: https://raw.githubusercontent.com/cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/datasets/hate/train_text.txt
    sha256: 6572bb3a42143128a5dfa99af8debeb0668e637c34b2d1e3140dac47316fe2c2
  corpora/hateval/train_labels.txt:
    url: https://raw.githubusercontent.com/cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/datasets/hate/train_labels.txt
    sha256: 4e8fde025a453a25c94632794254131dedeac4e57228ad64157c41571cc88f71
  corpora/hateval/test_text.txt:
    url: https://raw.githubusercontent.com/cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/datasets/hate/test_text.txt
    sha256: bc4762876a8dd8baa55c3cd7b03108e3231a5d691e80b8b1ef97c5be31b9da9a
  corpora/hateval/test_labels.txt:
    url: https://raw.githubusercontent.com/cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/datasets/hate/test_labels.txt
    sha256: c14adca6b3627616a835c5ccea8a1cceb0235cd79417257f093eb0e16a69c62f
