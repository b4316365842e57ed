accelerator: auto     # a CUDA GPU if there is one, else the CPU
devices: 1            # more than one trains by DDP
precision: 32-true    # 32-true | bf16-mixed | 16-mixed
strategy: auto
