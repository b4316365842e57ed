# One GPU for each job. Add hydra.launcher.partition= and hydra.launcher.account= for your cluster.
defaults: [submitit_slurm, _self_]

timeout_min: 480
gres: gpu:1
cpus_per_task: 4
mem_gb: 32
array_parallelism: 16
