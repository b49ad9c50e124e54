title: Every table and figure of both papers, as one sweep with one report
members:
  - datasets
  - dag_protocol
  - age_schedules
  - dag_table2
  - dag_table3
  - dag_table4
  - dag_table5
  - dag_figure2
  - dag_figure3
  - anrmab_protocol
  - anrmab_readings
  - anrmab_table3
  - anrmab_figure2
  - anrmab_figure3
  - twitch_transfer
