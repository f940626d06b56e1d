# Written by `llapsim calibrate`. Give this file's path as a scenario's `costs`.
version: 1
costs:
  on_own_cores: false
  scan_row: 4.98ns
  acid_row: 30ns
  filter_row: 6.61ns
  select_row: 3.66ns
  aggregate_row: 26.4ns
  aggregate_miss: 146ns
  plain_operation: 5.2ns
  wide_value: 28.8ns
  decimal_operation: 311ns
  text_operation: 150ns
  window_row: 314ns
  write_row: 300ns
  sorted_shuffle_row: 2210ns
  unsorted_shuffle_row: 482ns
  hash_table_factor: 1.78
  row_mode_factor: 3.0
  decode_byte: 2.82ns
  decompress_byte: 6.5ns
  task: 13600us
  coordination: 28200us
  task_skew: 0.2
  kill: 20ms
  container_task: 90300us
  container_allocation: 1500ms
  container_launch: 1200ms
  jvm_warmup: 8s
  prewarm_share: 0.5
  zookeeper_session: 1m
  compile: 16800us
  compile_vertex: 59600us
  submit: 270ms
  open_session: 6s
  round_trip: 2ms
  fetch_row: 1260ns
  path_check: 500000ns
  thread_start: 100000ns
  path_batches: 1.0
  header_read: 500ms
  file_size: 256MB
  stripe_size: 64MB
  columnar_ratio: 0.35
  text_ratio: 1.5
  whole_row_factor: 4.0
  whole_row_bytes: 125B
  cache_ratio: 2.4
  cache_fill: 0.78
  metadata_ratio: 0.01
  shuffle_ratio: 0.5
  garbage: 185MB/s
  in_flight: 16MB
  daemon_heap: 55MB
  split_heap: 2KB
  gc_efficiency: 0.7
calibration:
  cases: 76
  median_error: 0.397
  p90_error: 0.6978
  worst_error: 1.2076
  median_ratio: 0.6874
  measured:
    executors:
      from: 0.0
      to: 2.0
    heap_gb:
      from: 0.0
      to: 4.0
    latency_s:
      from: 0.81
      to: 54.28
    queries_at_once:
      from: 1.0
      to: 2.89
    vcpus:
      from: 1.0
      to: 2.0
    workers:
      from: 1.0
      to: 1.0
  of: plans
