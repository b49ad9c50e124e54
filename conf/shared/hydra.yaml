# @package _global_
# Hydra's output folders and logging, for all commands.
hydra:
  run:
    dir: ${output_dir}
  sweep:
    dir: ${output_dir}
  output_subdir: null
  job:
    name: graph_al
    chdir: false
  job_logging:
    formatters:
      simple:
        format: "%(message)s"
    handlers:
      console:
        stream: ext://sys.stderr
      file:
        filename: ${hydra.runtime.output_dir}/job.log
    root:
      level: WARNING
    loggers:
      graph_al:
        level: INFO
  hydra_logging:
    handlers:
      console:
        stream: ext://sys.stderr
