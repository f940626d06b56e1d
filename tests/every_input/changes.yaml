# Each field of a scenario and each modelled key, changed in a situation where it should matter. Both are written as for
# --set. src/report/every_input.rs fails if a change alters neither a result nor a message, or if an input has none.
scenario:
  cluster: {workers: 2, worker: {type: D14_v2}}
  tables:
    big: {rows: 6e7, row_bytes: 40, partitions: 30}
    small: {rows: 3e6, row_bytes: 40}
  queries:
    - name: a
      scan: {table: big, keep: 0.5}
      steps: [join: {table: small}, aggregate: {groups: 2e6}, window: {}, sort: {limit: 5000}]
  workload: [{name: bi, users: 6, think: 2s}]
  duration: 20s
  replications: 1

exempt:
  version: It has one value.
  hive.execution.engine: Any value but tez is refused.
  files: Only resolved.yaml has it, and tests/run.rs replays that.
  settings_used: The same.
  search: Only `optimize` and `forecast` read it, and their tests change it.
  queries.0.profile: It needs an import, and tests/history/profiles.rs runs those.
  currency: A label.
  queries.0.name: A label, for mixes and the rows of tables.
  faults.0.name: A label, for overrides.
  scaling.schedule.0.name: The same.
  resource_plan.pools.0.name: A label, for triggers.
  accept.0.reason: A label, which `lint` prints.

situations:
  plain:
    changes:
      - hive_version="4.0"
      - sizing=ambari-hdp3
      - cluster.workers=3
      - cluster.worker.type=D13_v2
      - cluster.worker.vcpus=8
      - cluster.worker.threads_per_core=2
      - cluster.worker.cpu_speed=2
      - cluster.worker.memory=64GB
      - cluster.worker.ssd=0
      - cluster.worker.network=50MB/s
      - cluster.worker.price_per_hour=1
      - cluster.storage.type=s3
      - cluster.storage.first_byte=1s
      - cluster.storage.stream=5MB/s
      - cluster.storage.total=20MB/s
      - cluster.storage.requests=10/s
      - cluster.head.type=A4_v2
      - cluster.head.vcpus=1
      - cluster.head.threads_per_core=2
      - cluster.head.cpu_speed=2
      - cluster.head.ssd=1GB
      - cluster.head.network=1MB/s
      - cluster.head.disk_read=1MB/s
      - cluster.head.disk_write=1MB/s
      - cluster.head_on_worker=true
      - cluster.servers=2
      - cluster.configured_for.workers=9
      - config_files=[../gate/cluster/conf]
      - model.g1_region=1MB
      - scale=2
      - duration=1m
      - warmup=10s
      - replications=2
      - seed=2
      - "variants={one: {}, two: {seed: 3}}"
      - "sweep={seed: [1, 2]}"
      - "replay={runs: 9, median_error: 0.1, p90_error: 0.2, guess_error: 0.5}"
      - "expect=[{metric: latency_p95_s, below: 1}]"
      - tables.big.rows=3e7
      - tables.small.estimated_rows=1e9
      - tables.big.row_bytes=80
      - tables.big.size=200MB
      - tables.big.files=300
      - tables.big.partitions=3000
      - tables.big.row_group_share=0.6
      - tables.big.format=parquet
      - tables.big.acid=true
      - tables.small.statistics=missing
      - tables.small.estimate_error=100
      - model.estimate_error=100
      - queries.a.scale=2
      - queries.a.compile=3s
      - queries.a.skew=1
      - queries.a.hot_key=0.5
      - "queries.a.config={hive.auto.convert.join: false}"
      - queries.a.result_rows=10
      - queries.a.scan.table=small
      - queries.a.scan.read=0.1
      - queries.a.scan.keep=1
      - queries.a.steps.0.join.table=big
      - queries.a.steps.0.join.key=string
      - queries.a.steps.0.join.value_bytes=200
      - queries.a.steps.0.join.keep=0.1
      - queries.a.steps.0.join.matches=2
      - queries.a.steps.1.aggregate.groups=10
      - queries.a.steps.2.window.partitions=1
      - queries.a.steps.3.sort.limit=1
      - workload.bi.name=other
      - workload.bi.users=2
      - workload.bi.think=9s
      - workload.bi.start=5s
      - "workload.bi.shape={'00:00': 0.5}"
      - "workload.bi.config={hive.auto.convert.join: false}"
      - costs.scan_row=90ns
      - costs.filter_row=90ns
      - costs.aggregate_row=9ns
      - costs.aggregate_miss=9ns
      - costs.window_row=9ns
      - costs.write_row=9ns
      - costs.sorted_shuffle_row=9ns
      - costs.unsorted_shuffle_row=9ns
      - costs.hash_table_factor=1
      - costs.decode_byte=1ns
      - costs.decompress_byte=1ns
      - costs.task=1ms
      - costs.task_skew=0
      - costs.compile=1s
      - costs.compile_vertex=1s
      - costs.submit=2s
      - costs.round_trip=1s
      - costs.fetch_row=1ms
      - costs.storage_request=1s
      - costs.storage_stream=1MB/s
      - costs.file_size=16MB
      - costs.stripe_size=8MB
      - costs.columnar_ratio=0.1
      - costs.whole_row_factor=9
      - costs.cache_ratio=9
      - costs.cache_fill=0.1
      - costs.metadata_ratio=0.3
      - costs.shuffle_ratio=0.1
      - costs.garbage=1GB/s
      - costs.in_flight=200MB
      - costs.daemon_heap=9GB
      - costs.split_heap=1GB
      - costs.gc_efficiency=0.1
      - hive.execution.mode=container
      - hive.llap.execution.mode=none
      - yarn.nodemanager.resource.memory-mb=50000
      - yarn.scheduler.minimum-allocation-mb=16384
      - yarn.scheduler.maximum-allocation-mb=8192
      - tez.am.resource.memory.mb=30000
      - slider_am_container_mb=50000
      - num_llap_nodes=1
      - num_llap_nodes_for_llap_daemons=1
      - hive.llap.daemon.yarn.container.mb=40000
      - llap_heap_size=20000
      - llap_java_opts=-XX:G1HeapRegionSize=1m
      - hive.llap.daemon.xmx.headroom=99%
      - hive.llap.daemon.num.executors=3
      - hive.llap.object.cache.enabled=false
      - hive.llap.io.enabled=false
      - hive.llap.io.memory.mode=none
      - hive.llap.io.threadpool.size=1
      - hive.llap.io.memory.size=100MB
      - hive.llap.io.allocator.mmap=false
      - hive.server2.async.exec.threads=1
      - hive.server2.tez.sessions.per.default.queue=1
      - hive.server2.tez.initialize.default.sessions=false
      - hive.server2.enable.doAs=true
      - hive.server2.llap.concurrent.queries=1
      - hive.server2.thrift.resultset.default.fetch.size=10
      - hive.auto.convert.join=false
      - hive.auto.convert.join.noconditionaltask.size=1MB
      - hive.auto.convert.join.hashtable.max.entries=1000
      - hive.vectorized.execution.mapjoin.native.fast.hashtable.enabled=false
      - hive.hashtable.loadfactor=0.2
      - hive.hashtable.key.count.adjustment=0.1
      - hive.mapjoin.optimized.hashtable.wbsize=64MB
      - hive.vectorized.execution.enabled=false
      - hive.map.aggr.hash.force.flush.memory.threshold=0.0001
      - hive.vectorized.groupby.maxentries=1000
      - hive.map.aggr.hash.min.reduction=0.01
      - hive.join.cache.size=10
      - tez.runtime.io.sort.mb=1
      - tez.runtime.compress=false
      - tez.runtime.shuffle.fetch.buffer.percent=0.0001
      - hive.exec.reducers.bytes.per.reducer=500000
      - mapreduce.job.reduces=3
      - hive.exec.reducers.max=2
      - hive.tez.auto.reducer.parallelism=false
      - hive.tez.container.size=16384
      - hive.tez.input.format=CombineHiveInputFormat
      - hive.exec.orc.split.strategy=BI
      - tez.grouping.split-waves=0.1
      - tez.grouping.min-size=1GB
      - hive.llap.client.consistent.splits=false
      - hive.orc.compute.splits.num.threads=1
      - tez.task.am.heartbeat.interval-ms.max=2000

  two_variants:
    given: ["variants={one: {}, two: {seed: 3}}"]
    changes: [baseline=two]
  two_queries:
    given:
      - "queries=[{name: a, vertices: [{name: M, tasks: 4, task_time: 1s}, {name: R, tasks: 2, task_time: 1s}]}, {name: b, vertices: [{name: M, tasks: 1, task_time: 3s}]}]"
    changes:
      - "workload.bi.mix={a: 1}"
      - queries.a.vertices.M.tasks=9
      - "queries.a.vertices.M.task_time={exponential: 2s}"
      - queries.a.vertices.M.user_code=true
      - queries.a.vertices.R.shuffle_from=[M]
      - queries.a.vertices.R.broadcast_from=[M]
      - "workload=[{name: bi, rate: 1/s}]"
      - "workload=[{name: bi, sequence: [a, b]}]"
  random_times:
    within: two_queries
    given: ["queries.a.vertices.M.task_time={exponential: 2s}"]
    changes: [queries.a.vertices.M.name=N]
  traced:
    within: two_queries
    given: ["workload=[{name: bi, trace: trace.csv}]"]
    changes: [workload.bi.group=north]
  daily:
    within: two_queries
    given: ["workload=[{name: bi, sequence: [a]}]", duration=2d]
    changes: ["workload.bi.daily_at='03:00'", "workload=[{name: bi, trace: trace.csv}]"]
  weekly:
    within: two_queries
    given: ["workload=[{name: bi, rate: 1/h, shape: office}]", duration=7d]
    changes: [workload.bi.weekend=3, "starts=2027-01-06 12:00"]
  judged:
    within: two_queries
    given:
      - "workload=[{name: bi, rate: 1/h}, {name: load, sequence: [b], daily_at: '01:00'}]"
      - duration=2d
      - "expect=[{metric: latency_mean_s, below: 100}, {stream: load, ends_by: '02:00'}]"
    changes:
      - expect.0.metric=latency_max_s
      - expect.0.stream=load
      - "expect.0.between=['08:00', '10:00']"
      - "expect.1.ends_by='01:00:01'"
      - expect.0.below=1
      - expect.0.at_most=1
      - expect.0.above=50
      - expect.0.at_least=50
  with_a_finding:
    changes: ["accept=[{rule: 26, reason: known}]"]
  accepted:
    given: ["accept=[{rule: 26, reason: known}]"]
    changes: [accept.0.key=hive.tez.container.size]
  priced:
    given: ["cluster.worker.price_per_hour=1"]
    changes: [prices.list=true, prices.discount=10%, prices.fixed_per_hour=2, cluster.head.price_per_hour=1]
  growing:
    given: ["growth={data: 10%, load: 10%}", month=3]
    changes: [growth.data=20%, growth.load=50%, month=6]
  calibrated:
    given: ["costs=../../results/accuracy/lab-costs.yaml"]
    changes: [calibration=null]
  other_cores:
    given: [cluster.worker.cpu_speed=2]
    changes: [costs.on_own_cores=true]
  own_files:
    given: ["config_files=[../gate/cluster/conf]", "cluster.configured_for={workers: 4, worker: {type: D13_v2}}"]
    changes:
      - cluster.resize=false
      - cluster.configured_for.worker.type=D14_v2
      - cluster.configured_for.worker.vcpus=32
      - cluster.configured_for.worker.memory=200GB
      - cluster.configured_for.worker.threads_per_core=2
      - cluster.configured_for.worker.cpu_speed=2
      - cluster.configured_for.worker.network=1MB/s
      - cluster.configured_for.worker.disk_read=1MB/s
      - cluster.configured_for.worker.disk_write=1MB/s
      - cluster.configured_for.worker.price_per_hour=1
  own_ssd:
    within: own_files
    given: ["config_files=[../gate/cluster/conf, ssd.properties]"]
    changes: [cluster.configured_for.worker.ssd=10000GB]
  on_a_worker:
    given: [cluster.head_on_worker=true]
    changes: [costs.coordination=1s, cluster.head=D14_v2]
  on_hdfs:
    given: [cluster.storage=hdfs]
    changes: [cluster.worker.disk_read=5MB/s, cluster.worker.disk_write=5MB/s]
  text:
    given: [tables.big.format=text]
    changes:
      - tables.big.header=true
      - costs.text_ratio=0.5
      - hive.llap.io.encode.enabled=false
      - mapreduce.input.fileinputformat.list-status.num-threads=10
  with_headers:
    within: text
    given: [tables.big.header=true]
    changes: [costs.header_read=1ms]
  transactional:
    given: [tables.big.acid=true]
    changes: [costs.acid_row=1ns, hive.llap.io.acid=false]
  row_mode:
    given: [hive.vectorized.execution.enabled=false]
    changes: [costs.row_mode_factor=1, hive.map.aggr.hash.percentmemory=0.001]
  pruned:
    given: [queries.a.scan.read=0.1]
    changes: [model.pruned_reads=vary]
  combined:
    given: [hive.tez.input.format=CombineHiveInputFormat, tables.big.partitions=300]
    changes: [model.path_check=direct, costs.path_check=50ms, costs.thread_start=50ms, cluster.head.memory=2GB]
  logarithmic:
    within: combined
    given: [model.path_check=logarithmic]
    changes: [costs.path_batches=5]
  unanalyzed:
    given: [tables.small.statistics=missing]
    changes: [hive.stats.deserialization.factor=1]
  small_cache:
    given: [hive.llap.io.memory.size=500MB, tables.small.rows=1e4, queries.a.scan.read=0.1, model.pruned_reads=vary, duration=3m, workload.bi.users=3]
    changes: [hive.llap.io.use.lrfu=false, hive.llap.io.lrfu.lambda=1]
  fetched:
    given: [queries.a.steps=null, queries.a.result_rows=10, queries.a.scan.table=small]
    changes: [hive.fetch.task.conversion=none, hive.fetch.task.conversion.threshold=1000]
  on_hive_4:
    given: [hive_version="4.0"]
    changes: [hive.compute.splits.num.threads=1]
  fast_on_hive_4:
    within: on_hive_4
    given: [hive.vectorized.execution.mapjoin.native.fast.hashtable.enabled=true]
    changes: [hive.mapjoin.hashtable.load.threads=8]
  fetched_on_hive_4:
    within: on_hive_4
    given: [queries.a.steps=null, queries.a.result_rows=10, queries.a.scan.keep=1]
    changes: [hive.fetch.task.caching=false]
  unsized:
    given: [sizing=none, hive.llap.daemon.yarn.container.mb=8192, yarn.scheduler.maximum-allocation-mb=65536]
    changes: [hive.llap.daemon.memory.per.instance.mb=6000]
  by_ambari:
    given: [sizing=ambari-hdp3]
    changes: [llap_headroom_space=1024]
  crowded_heap:
    given: [llap_heap_size=1500, hive.llap.daemon.num.executors=8, hive.auto.convert.join.noconditionaltask.size=1GB, costs.garbage=4GB/s]
    changes: [java=17]

  shuffled:
    given: [hive.auto.convert.join.noconditionaltask.size=30MB, hive.exec.reducers.bytes.per.reducer=20000000]
    changes:
      - hive.optimize.dynamic.partition.hashjoin=false
      - tez.runtime.unordered.output.buffer.size-mb=1
      - hive.tez.min.partition.factor=2
      - hive.tez.max.partition.factor=5
      - hive.tez.llap.min.reducer.per.executor=9
      - hive.llap.mapjoin.memory.oversubscribe.factor=5
  many_keys:
    given: [hive.auto.convert.join.hashtable.max.entries=1000]
    changes: [hive.auto.convert.join.shuffle.max.size=1000]
  slow_start:
    given: [hive.tez.auto.reducer.parallelism=false, costs.task_skew=1]
    changes: [tez.shuffle-vertex-manager.min-src-fraction=0, tez.shuffle-vertex-manager.max-src-fraction=1]
  few_groups:
    given: [tez.grouping.split-waves=0.1, tables.big.files=300]
    changes: [tez.grouping.max-size=64MB]
  grouped:
    given: [tables.big.files=300, cluster.workers=9, tez.grouping.min-size=1GB, tez.grouping.max-size=2GB]
    changes: [tez.grouping.node.local.only=false]
  exhausted:
    given:
      - tables.small.estimated_rows=1000
      - tables.small.rows=6e7
      - hive.auto.convert.join.noconditionaltask.size=1500MB
      - queries.a.steps.0.join.value_bytes=80
      - "workload=[{name: bi, sequence: [a, a]}]"
      - duration=1h
    changes:
      - model.oversubscription=article
      - costs.kill=9s
      - hive.llap.memory.oversubscription.max.executors.per.query=9
      - hive.hash.table.inflation.factor=9
      - hive.llap.mapjoin.memory.monitor.check.interval=0
      - hive.query.reexecution.enabled=false
      - hive.query.reexecution.strategies=overlay
      - hive.query.reexecution.max.count=0
      - hive.query.reexecution.stats.persist.scope=metastore

  busy:
    given: [hive.llap.daemon.num.executors=2, hive.server2.tez.sessions.per.default.queue=4, hive.llap.task.scheduler.locality.delay=0]
    changes:
      - hive.llap.daemon.task.scheduler.wait.queue.size=1
      - hive.llap.daemon.task.scheduler.enable.preemption=false
      - hive.llap.daemon.wait.queue.comparator.class.name=FirstInFirstOutComparator
      - hive.llap.task.scheduler.locality.delay=-1
      - hive.llap.task.scheduler.num.schedulable.tasks.per.node=1
      - hive.llap.task.scheduler.node.reenable.min.timeout.ms=5000
      - hive.llap.task.scheduler.node.reenable.max.timeout.ms=200
      - hive.llap.task.scheduler.node.disable.backoff.factor=9
  slow_compiles:
    given: [queries.a.compile=3s]
    changes: [hive.driver.parallel.compilation=false, hive.driver.parallel.compilation.global.limit=1]
  serial_compiles:
    within: slow_compiles
    given: [hive.driver.parallel.compilation=false]
    changes: [hive.server2.compile.lock.timeout=1]
  one_thread:
    given: [hive.server2.async.exec.threads=1]
    changes: [hive.server2.async.exec.wait.queue.size=1]
  two_servers:
    given: [cluster.servers=2]
    changes: [hive.server2.active.passive.ha.enable=true]
  own_sessions:
    given: [hive.server2.enable.doAs=true, workload.bi.users=2, workload.bi.think=20s, duration=3m]
    changes: [costs.open_session=1s, tez.session.am.dag.submit.timeout.secs=1]
  named_queues:
    given: [hive.server2.tez.sessions.custom.queue.allowed=true]
    changes: [tez.queue.name=llap]
  named_queue:
    given: [tez.queue.name=llap]
    changes: [hive.server2.tez.sessions.custom.queue.allowed=true]
  two_queues:
    given:
      - yarn.scheduler.capacity.root.llap.capacity=95
      - yarn.scheduler.capacity.root.default.capacity=5
    changes:
      - hive.llap.daemon.queue.name=default
      - hive.server2.tez.default.queues=default
  repeated:
    given: [tables.big.acid=true, tables.small.acid=true, workload.bi.repeats=0.9, duration=1m]
    changes:
      - workload.bi.repeats=0.1
      - hive.query.results.cache.enabled=false
      - hive.query.results.cache.max.size=1
      - hive.query.results.cache.max.entry.size=1
      - hive.query.results.cache.max.entry.lifetime=1
      - hive.query.results.cache.wait.for.pending.results=false
  repeated_plain:
    given: [workload.bi.repeats=0.9]
    changes: [hive.query.results.cache.nontransactional.tables.enabled=true]

  automatic:
    given: [hive.llap.execution.mode=auto, yarn.nodemanager.resource.memory-mb=110000, hive.llap.daemon.yarn.container.mb=40000]
    changes: [hive.llap.auto.max.input.size=1000, hive.llap.auto.max.output.size=1000]
  automatic_and_small:
    within: automatic
    given: [hive.llap.auto.max.input.size=1GB]
    changes: [hive.llap.auto.enforce.tree=false]
  automatic_text:
    within: automatic
    given: [tables.small.format=text]
    changes: [hive.llap.auto.enforce.vectorized=false]
  automatic_unanalyzed:
    within: automatic
    given: [tables.small.statistics=missing]
    changes: [hive.llap.auto.enforce.stats=false]
  containers:
    given: [sizing=none, hive.execution.mode=container, hive.server2.tez.sessions.per.default.queue=2, workload.bi.users=2, workload.bi.think=15s, duration=2m]
    changes:
      - costs.container_task=1s
      - costs.container_allocation=9s
      - costs.container_launch=9s
      - costs.jvm_warmup=1s
      - yarn.scheduler.capacity.resource-calculator=DominantResourceCalculator
      - yarn.scheduler.capacity.maximum-am-resource-percent=0.0001
      - tez.container.max.java.heap.fraction=0.9
      - mapreduce.map.memory.mb=4096
      - mapreduce.map.java.opts=-Xmx900m
      - tez.am.container.reuse.enabled=false
      - tez.am.container.idle.release-timeout-min.millis=1
      - tez.am.container.idle.release-timeout-max.millis=600000
      - tez.am.session.min.held-containers=20
      - tez.task.get-task.sleep.interval-ms.max=2000
      - hive.prewarm.enabled=true
  sized_containers:
    within: containers
    given: [hive.tez.container.size=4096]
    changes: [hive.tez.java.opts=-Xmx1g]
  counted_cores:
    within: containers
    given: [yarn.scheduler.capacity.resource-calculator=DominantResourceCalculator]
    changes: [yarn.nodemanager.resource.cpu-vcores=4]
  prewarmed:
    within: containers
    given: [hive.prewarm.enabled=true]
    changes: [hive.prewarm.numcontainers=9, costs.prewarm_share=1]
  elastic_containers:
    within: containers
    given: [hive.tez.container.size=8192, cluster.worker.memory=32GB, "scaling={takes: 1s, containers: {min: 1, max: 6, cooldown: 3s}}"]
    changes:
      - scaling.containers.min=2
      - scaling.containers.max=3
      - scaling.containers.cooldown=30s
      - scaling.containers.grow=0.1
      - scaling.containers.shrink=0.1

  scheduled:
    given: ["scaling={takes: 1s, schedule: [{at: '00:00:05', workers: 4}, {at: '12:00'}]}"]
    changes: [scaling.takes=9s, "scaling.schedule.0.at='00:00:09'", "scaling.schedule.0.days=[tue]", scaling.schedule.0.workers=3]
  elastic:
    within: two_queries
    given:
      - hive.server2.tez.sessions.per.default.queue=2
      - "workload=[{name: bi, users: 9, sequence: [a, b, a, b]}, {name: late, start: 3m, sequence: [a]}]"
      - duration=4m
      - "scaling={takes: 1s, load: {min: 2, max: 6, wait_above: 1s, idle_for: 5s}}"
    changes:
      - scaling.load.min=1
      - scaling.load.max=3
      - scaling.load.step=2
      - scaling.load.wait_above=9s
      - scaling.load.idle_for=1m
      - scaling.load.groups=true

  faulty:
    given: ["faults=[{at: 6s, lose_daemons: 1}]"]
    changes:
      - faults.0.at=9s
      - faults.0.lose_daemons=2
      - faults.0.back_after=5s
      - "faults=[{at: 6s, stop_daemons: 1}]"
      - "faults=[{at: 6s, add_daemons: 1}]"
      - "faults=[{at: 6s, slow_daemons: 1}]"
      - "faults=[{at: 6s, pause_daemons: 1, back_after: 9s}]"
      - costs.zookeeper_session=5s
      - hive.zookeeper.session.timeout=5000
      - hive.llap.task.communicator.connection.timeout.ms=1000
      - tez.task.timeout-ms=20000
      - tez.task.heartbeat.timeout.check-ms=1000
      - tez.am.task.max.failed.attempts=1
  lost_output:
    within: two_queries
    given: ["queries.a.vertices.R.shuffle_from=[M]", "workload=[{name: bi, sequence: [a]}]", queries.a.vertices.M.tasks=100, tez.shuffle-vertex-manager.min-src-fraction=1, "faults=[{at: 3s, stop_daemons: 1}]"]
    changes: [tez.runtime.shuffle.connect.timeout=1000]
  slowed:
    given: ["faults=[{at: 6s, slow_daemons: 1}]"]
    changes: [faults.0.factor=5]
  all_stopped:
    given: ["faults=[{at: 6s, stop_daemons: 2}]"]
    changes: [hive.llap.task.scheduler.timeout.seconds=5]
  managed:
    given:
      - hive.llap.daemon.num.executors=4
      - "workload=[{name: bi, users: 3}, {name: etl, users: 3}]"
      - "resource_plan={pools: [{name: fast, alloc_fraction: 0.5, query_parallelism: 2, streams: [bi]}, {name: slow, alloc_fraction: 0.5, query_parallelism: 4, default: true}], triggers: [{pool: fast, counter: ELAPSED_TIME, above: 9s, move_to: slow}]}"
    changes:
      - resource_plan.pools.fast.alloc_fraction=0.1
      - resource_plan.pools.fast.query_parallelism=1
      - resource_plan.pools.slow.policy=fifo
      - resource_plan.pools.fast.streams=[etl]
      - resource_plan.pools.slow.default=false
      - "resource_plan.triggers=[{pool: slow, counter: ELAPSED_TIME, above: 9s, kill: true}]"
      - resource_plan.triggers.0.counter=EXECUTION_TIME
      - resource_plan.triggers.0.above=3s
      - "resource_plan.triggers=[{pool: slow, counter: ELAPSED_TIME, above: 9s, move_to: fast}]"
      - hive.trigger.validation.interval=7000
      - hive.server2.tez.interactive.queue=llap

  planned:
    given: [tables=null, "queries=[{name: a, explain: ../plans/classic.txt, scale: 0.1}]"]
    changes:
      - queries.a.explain=../plans/user_level.txt
      - queries.a.keep.days=0.5
      - queries.a.groups.Reducer 2=5
      - "tables={fact: {rows: 1e8, aliases: [trips]}}"
      - costs.select_row=1ns
      - costs.whole_row_bytes=1KB
      - hive.tez.dynamic.partition.pruning=false
  sorted:
    given: [tables.big.row_group_share=0.6]
    changes: [hive.optimize.index.filter=false]
  other_server:
    within: planned
    given: ["queries.a.explain=../lab/recordings/changes/joins/plans/join_threshold/whole/margin_by_brand.classic.txt"]
    changes:
      - "queries.a.compiled_with={config: {hive.auto.convert.join.noconditionaltask.size: 2GB}}"
      - "queries.a.compiled_with={config_files: [../gate/cluster/conf]}"
      - "queries.a.compiled_with={hive_version: '4.0'}"
      - costs.wide_value=1ns
      - costs.decimal_operation=1ns
  of_arithmetic:
    within: planned
    given: ["queries.a.explain=../lab/recordings/changes/probes/plans/before/whole/max_int_arithmetic.classic.txt"]
    changes: [costs.plain_operation=1ns]
  of_text:
    within: planned
    given: ["queries.a.explain=../lab/recordings/changes/probes/plans/before/whole/max_string_function.classic.txt"]
    changes: [costs.text_operation=1ns]
  of_dates_and_buckets:
    within: planned
    given: ["queries=[{explain: plans.txt}]"]
    changes:
      - tables.trips.days=100
      - hive.tez.dynamic.semijoin.reduction=false
      - hive.convert.join.bucket.mapjoin.tez=true
  too_large_to_hash:
    within: of_dates_and_buckets
    given: [hive.auto.convert.join.noconditionaltask.size=1000]
    changes: [hive.auto.convert.sortmerge.join=false]
