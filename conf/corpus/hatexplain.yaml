# Mathew et al. 2021 (MIT), by its majority labels. This is a third party's copy, not compared with the original.
defaults: [table, _self_]

name: hatexplain
train_file: [corpora/hatexplain/train.csv, corpora/hatexplain/valid.csv]
test_file: corpora/hatexplain/test.csv
positive: [hatespeech, offensive]
negative: [normal]
downloads:
  corpora/hatexplain/train.csv:
    url: https://raw.githubusercontent.com/ChrisIsKing/Learning-From-Rules/bf986cc3f34e16845f22ca1cf1849256bedcdd6d/data/hatexplain/global/train.csv
    sha256: 32f465f361ef0629cf5a6603d18bb5c1a71cd05c1eaa4b791d9020a676b428a7
  corpora/hatexplain/valid.csv:
    url: https://raw.githubusercontent.com/ChrisIsKing/Learning-From-Rules/bf986cc3f34e16845f22ca1cf1849256bedcdd6d/data/hatexplain/global/valid.csv
    sha256: bdfb5a2c76282d68449798cb93bdd869ead04ac087a489419c5270d9b1986701
  corpora/hatexplain/test.csv:
    url: https://raw.githubusercontent.com/ChrisIsKing/Learning-From-Rules/bf986cc3f34e16845f22ca1cf1849256bedcdd6d/data/hatexplain/global/test.csv
    sha256: aef591dd34fafafddec0c32107392e8174020f449ad677a5fe591b6dfc9b2569
