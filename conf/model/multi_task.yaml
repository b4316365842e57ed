_target_: lsld_lightning.models.baselines.multi_task.MultiTask
name: multi_task
hidden: 16
bias_spread: 1.0  # the prior standard deviation of a rater's own bias
learning_rate: 0.01
steps: 200
check_every: 10
batch_cells: 200000
threads: 1
grid:  # chosen on the inner split, as the number of steps is
  penalty: [3.0e-4, 1.0e-3, 3.0e-3, 1.0e-2]  # on the shared weights
  head_spread: [0.1, 0.4]                    # the prior standard deviation of a rater's own weights
