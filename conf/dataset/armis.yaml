# ArMIS (Almanea and Poesio 2022; LeWiDi 2023): misogyny in Arabic tweets, by three raters of different outlooks.
defaults: [lewidi, _self_]

name: armis
prefix: lewidi/ArMIS
descriptors: [annotator_group]
encoder: multilingual
downloads:
  lewidi/ArMIS_train.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/ArMIS_dataset/ArMIS_train.json
    sha256: 549dcd92484fa916e4b8076476fba451cda09b8dca0ba501e70cf5a72c1397f7
  lewidi/ArMIS_dev.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/ArMIS_dataset/ArMIS_dev.json
    sha256: 482112222496c64a704ea22f710bf184196beee848f5109406e3ca6196502526
  lewidi/ArMIS_test.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/ArMIS_dataset/ArMIS_test.json
    sha256: 95498bb854fe476ee33a88cfecb3b05f26e0e1baef6c1083072a56b61586c06a
