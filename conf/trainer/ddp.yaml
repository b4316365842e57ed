# Every GPU of one machine, for irpm.
defaults: [gpu, _self_]

devices: -1
strategy: ddp
