defaults: [multi_task, _self_]

_target_: lsld_lightning.models.baselines.multi_task_demo.MultiTaskDemo
name: multi_task_demo
