# HS-Brexit (Akhtar et al. 2021; LeWiDi 2023): hate speech in tweets, by a target group and a control group of three.
# Its other two questions come with 'dataset.questions=[hate,aggressiveness,offensiveness]'.
defaults: [lewidi, _self_]

name: hs_brexit
prefix: lewidi/HS-Brexit
descriptors: [annotator_group]
downloads:
  lewidi/HS-Brexit_train.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/HS-Brexit_dataset/HS-Brexit_train.json
    sha256: d204d83c7b1a73f037b3aff36aac61357c08a96f96292a37ac7655eb562d81fb
  lewidi/HS-Brexit_dev.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/HS-Brexit_dataset/HS-Brexit_dev.json
    sha256: 77c17f95985cbb6db47ffcda637e717a9074f2660e15b5c0c1f9006f50da60a7
  lewidi/HS-Brexit_test.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/HS-Brexit_dataset/HS-Brexit_test.json
    sha256: 24e5e1615818ff6e3b96e50245cfe10636ef8ec0ea51f2c2a60acb68858fd195
