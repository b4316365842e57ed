_target_: lsld_lightning.models.baselines.single_task.SingleTask
name: single_task
learning_rate: 0.03
steps: 200
check_every: 10
batch_cells: 200000
threads: 1
grid:  # chosen on the inner split, as the number of steps is
  penalty: [1.0e-4, 3.0e-4, 1.0e-3, 3.0e-3, 1.0e-2]
