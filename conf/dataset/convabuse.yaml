# ConvAbuse (Cercas Curry et al. 2021; LeWiDi 2023): abuse of chatbots, from -3 (very abusive) to 1 (not abusive).
defaults: [lewidi, _self_]

name: convabuse
prefix: lewidi/ConvAbuse
text: [prev_agent, prev_user, agent, user]
scale: [-3, -2, -1, 0, 1]  # [] learns from the binary label alone
positive: [-3, -2, -1]     # the task's threshold: below 0 is abusive
negative: [0, 1]
subset: bot
replace:  # an underscore stands for a turn before the conversation began
  prev_agent: [["^_$", ""]]
  prev_user: [["^_$", ""]]
  agent: [["^_$", ""]]
downloads:
  lewidi/ConvAbuse_train.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/ConvAbuse_dataset/ConvAbuse_train.json
    sha256: f68d9c1e234afaf7e582103daac4e0f362da6418be3ff38e6cce76cfa3b674fc
  lewidi/ConvAbuse_dev.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/ConvAbuse_dataset/ConvAbuse_dev.json
    sha256: d95f9e740b07076e070ed47a8e010894d7cdbacb3246c89a000c26a17c61a04e
  lewidi/ConvAbuse_test.json:
    url: https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/ConvAbuse_dataset/ConvAbuse_test.json
    sha256: 4a88c6cf2530eb3610bd1e9e7291916ad7fdaedc01dca4e68bcc3e846310afd9
