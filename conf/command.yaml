# What every command shares. Commands write their own files, so Hydra is told to leave none of its own.
defaults:
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${output_dir}
    subdir: .
  job:
    chdir: false
  help:
    template: |
      ${hydra.help.header}
      Override any setting as key=value. Add --multirun to sweep: key=a,b,c.

      == Choices ==
      $APP_CONFIG_GROUPS
      == Settings ==
      $CONFIG
