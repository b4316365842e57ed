# For the paper's RTX A6000, or any GPU with bfloat16.
defaults: [auto, _self_]

accelerator: gpu
precision: bf16-mixed
