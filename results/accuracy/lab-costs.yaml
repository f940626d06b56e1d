# Written by `llapsim calibrate`. Give this file's path as a scenario's `costs`.
version: 1
costs:
  on_own_cores: false
  scan_row: 3.89ns
  acid_row: 30ns
  filter_row: 5.65ns
  select_row: 2.99ns
  aggregate_row: 17.9ns
  aggregate_miss: 158ns
  plain_operation: 3.59ns
  wide_value: 16.9ns
  decimal_operation: 440ns
  text_operation: 353ns
  window_row: 226ns
  write_row: 300ns
  sorted_shuffle_row: 1880ns
  unsorted_shuffle_row: 280ns
  hash_table_factor: 1.97
  row_mode_factor: 3.0
  decode_byte: 1.46ns
  decompress_byte: 2.67ns
  task: 85600us
  coordination: 28600us
  task_skew: 0.2
  kill: 20ms
  container_task: 19900us
  container_allocation: 1500ms
  container_launch: 1200ms
  jvm_warmup: 8s
  prewarm_share: 0.5
  zookeeper_session: 1m
  compile: 13700us
  compile_vertex: 72300us
  submit: 219ms
  open_session: 6s
  round_trip: 2ms
  fetch_row: 924ns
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
  cases: 173
  median_error: 0.2857
  p90_error: 0.5816
  worst_error: 1.7236
  median_ratio: 1.1425
  measured:
    executors:
      from: 0.0
      to: 4.0
    heap_gb:
      from: 0.0
      to: 2.0
    latency_s:
      from: 0.27
      to: 48.24
    queries_at_once:
      from: 1.0
      to: 7.38
    vcpus:
      from: 1.0
      to: 2.0
    workers:
      from: 1.0
      to: 2.0
  of: plans
