# D3 (Davani et al. 2024, CC BY 4.0): the offensiveness of posts, rated in 21 countries.
# Add the moral foundations with dataset.continuous=[care,equality,proportionality,authority,loyalty,purity].
defaults: [table, _self_]

name: d3
ratings_file: d3/d3-ratings.csv
items_file: d3/d3-items.csv
raters_file: d3/d3-raters.csv
label: rating_binary
abstain: [na]
descriptors: [Gender, Age, Region]
subset: category
shipped_values: d3
repeated_ratings: first
downloads:
  d3/d3-ratings.csv:
    url: https://raw.githubusercontent.com/google-research-datasets/D3code/d3c12e9599b1f1ba7fc1e80a42079d6be6c6b6e9/dataset/d3-ratings.csv
    sha256: null  # none is known; the commit in the address pins the file
  d3/d3-items.csv:
    url: https://raw.githubusercontent.com/google-research-datasets/D3code/d3c12e9599b1f1ba7fc1e80a42079d6be6c6b6e9/dataset/d3-items.csv
    sha256: 6c2dff46309803cf2fb82e4cabf1f13e6e73d41e82dc7f31394743c5cdc4955a
  d3/d3-raters.csv:
    url: https://raw.githubusercontent.com/google-research-datasets/D3code/d3c12e9599b1f1ba7fc1e80a42079d6be6c6b6e9/dataset/d3-raters.csv
    sha256: 3ad33929b29adb9aa86af097315f9f072dcb659581d757ebe05c9291cc5d7da6
