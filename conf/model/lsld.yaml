_target_: lsld_lightning.models.lsld.LSLD
name: lsld
lambda1: 0.13157894736842105  # 1/7.6, on the mean over items of the KL term
lambda2: 1.0e-4               # on the summed squares of the descriptor tables
sharpness: 1.0e+4             # the paper's k
descriptor_width: 10
hidden: 20
learning_rate: 0.01
steps: 1000
check_every: 20
batch_cells: 200000
threads: 1
grid: null                    # {SETTING: [candidates]}, chosen on the inner split
