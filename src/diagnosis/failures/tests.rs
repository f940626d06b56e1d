use super::*;

fn failures(log: &str) -> Vec<Failure> {
    crate::diagnosis::Findings::of(log).1
}

/// A message in its source's words, its kind, and a figure or setting that the answer must have.
const MESSAGES: &[(&str, &str, &str)] = &[
    ("java.lang.OutOfMemoryError: Java heap space", "full_heap", "may still be"),
    (
        "taskId=task_1 Container [pid=4,containerID=container_1_2_01_000005] is running 2068480B beyond the 'PHYSICAL' memory limit. Current usage: 1.0 GB of 1 GB physical memory used; 2.7 GB of 2.1 GB virtual memory used.",
        "killed_by_yarn",
        "1.0 GB of 1 GB. Raise hive.tez.container.size",
    ),
    (
        "Container [pid=4,containerID=container_1_2_01_000001] is running beyond physical memory limits.",
        "killed_by_yarn",
        "Raise tez.am.resource.memory.mb",
    ),
    (
        "is running beyond virtual memory limits. Current usage: 81.0 MB of 1 GB physical memory used; 2.5 GB of 2.1 GB virtual memory used.",
        "virtual_memory",
        "vmem-pmem-ratio above 2.5",
    ),
    ("java.lang.OutOfMemoryError: Direct buffer memory", "direct_memory", "MaxDirectMemorySize"),
    ("java.lang.OutOfMemoryError: Metaspace", "class_memory", "MaxMetaspaceSize"),
    ("java.lang.OutOfMemoryError: unable to create new native thread", "thread_limit", "ulimit"),
    (
        "Vertex's TaskResource is beyond the cluster container capability,Vertex=vertex_1 [Map 1], Requested TaskResource=<memory:4096, vCores:1>, Cluster MaxContainerCapability=<memory:2048, vCores:4>",
        "container_too_large",
        "4096 MB, and the largest is 2048 MB",
    ),
    (
        "Invalid resource request, requested memory < 0, or requested memory > max configured, requestedMemory=1536, maxMemory=1024",
        "container_too_large",
        "1536 MB, and the largest is 1024 MB",
    ),
    (
        "Queue's AM resource limit exceeded. Details : AM Partition = x; AM Resource Request = <memory:2048, vCores:1>; Queue Resource Limit for AM = <memory:3072, vCores:1>; User AM Resource Limit of the queue = <memory:2560, vCores:1>; Queue AM Resource Usage = <memory:1536, vCores:1>;",
        "am_share",
        "2048 MB beside the 1536 MB in use, and the limit is 3072 MB for the queue and 2560",
    ),
    (
        "Application application_1 submitted by user hive to unknown queue: llap",
        "wrong_queue",
        "tez.queue.name",
    ),
    ("Container preempted by scheduler", "preempted", "capacity"),
    ("Container released on a *lost* node", "lost_node", "NodeManager"),
    ("DiskErrorException: Could not find any valid local directory for output", "full_disk", "local-dirs"),
    (
        "Map_1: Shuffle failed with too many fetch failures and insufficient progress!failureCounts=55, pendingInputs=132",
        "fetch_failures",
        "55 failures, with 132",
    ),
    (
        "tez.runtime.io.sort.mb 1024 should be larger than 0 and should be less than the available task memory (MB):786",
        "sort_buffer_too_large",
        "1024 MB, and the task has 786",
    ),
    (
        "due to:ROOT_INPUT_INIT_FAILURE, Vertex Input: t, java.lang.ArithmeticException: / by zero",
        "no_task_size",
        "hive.tez.container.size",
    ),
    (
        "IllegalArgumentException: Illegal Capacity: -14\n\tat java.util.ArrayList.<init>\n\tat a.TezSplitGrouper.getGroupedSplits",
        "tiny_groups",
        "tez.grouping.max-size",
    ),
    ("No running LLAP\n> daemons! Please check", "no_daemons", "ZooKeeper"),
    ("Failed to start LLAP Daemon with exception", "daemon_start", "failed to start"),
    (
        "Invalid configuration. Xmx value too small. maxAvailable=1.78GB, configured(exec + io if enabled)=4.00GB",
        "daemon_heap",
        "1.78GB and needs 4.00GB",
    ),
    ("Allocator space is too small for reasonable operation; ", "cache_too_small", "64 MB"),
    (
        "Allocator$AllocatorOutOfMemoryException: Failed to allocate 262144",
        "cache_full",
        "hive.llap.io.memory.size",
    ),
    (
        "Container size (-1B) should be greater than minimum allocation(2.00GB)",
        "launcher_no_size",
        "2.00GB. Add --size",
    ),
    (
        "Container size (1.00GB) should be greater than minimum allocation(2.00GB)",
        "launcher_small_size",
        "1.00GB, and the smallest is 2.00GB",
    ),
    (
        "Working memory (Xmx=3.00GB) + cache size (2.00GB) has to be smaller than the container sizing (4.00GB)",
        "launcher_overfull",
        "(2.00GB) is too much for 4.00GB",
    ),
    ("Unable to find required config file: tez-site.xml", "launcher_no_file", "tez-site.xml"),
    (
        "java.lang.NoSuchMethodError: org.apache.zookeeper.QuorumMaj.<init>(Ljava/util/Map;)V",
        "jar_mismatch",
        "org.apache.zookeeper.QuorumMaj",
    ),
    ("KeeperErrorCode = ConnectionLoss for /llap", "zookeeper", "hive.zookeeper.quorum"),
    ("AttemptID:attempt_1_2_1_00_000000_0 Timed out after 300 secs", "task_timeout", "300 s"),
    ("Could not submit DAG to Tez Session, timed out after 120 seconds", "session_timeout", "120 s"),
    ("Query timed out after: 60 seconds. Cancelling the execution now.", "query_timeout", "60 s"),
    ("Attempt to acquire compile lock timed out.", "compile_lock", "parallel.compilation"),
    (
        "The background threadpool cannot accept new task for execution",
        "server_queue_full",
        "async.exec.threads",
    ),
    ("Too many counters: 1201 max=1200", "too_many_counters", "1200"),
    (
        "Number of dynamic partitions created is 1500, which is more than 1000.",
        "dynamic_partitions",
        "1500, and the limit is 1000",
    ),
    ("FAILED: SemanticException [Error 10001]: Table not found", "bad_statement", "No size"),
    ("org.apache.hadoop.security.AccessControlException: Permission denied", "permissions", "No size"),
];

#[test]
fn each_message_gives_its_own_kind_and_its_figures() {
    for (message, kind, part) in MESSAGES {
        let found = failures(&format!("INFO begun\n{message}\nINFO ended\n"));
        let [Failure { explanation: Explanation { message: said, fix, .. }, line: 2, .. }] = &found[..]
        else {
            panic!("{message}: {found:#?}")
        };
        assert!(found[0].kind == *kind && format!("{said} {fix}").contains(part), "{found:#?}");
    }
}

#[test]
fn every_pattern_is_tested_and_listed_in_the_manual() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/diagnose.md")).unwrap();
    for Pattern { kind, .. } in PATTERNS {
        assert!(
            MESSAGES.iter().any(|case| case.1 == *kind) && manual.contains(&format!("| `{kind}` |")),
            "{kind}"
        );
    }
}

#[test]
fn a_stack_tells_whose_heap_ran_out_and_on_what() {
    use {MemoryUse::*, Process::*};
    // The wrapper's frames, and the error's own.
    for (outer, inner, process, memory_use) in [
        ("OrcInputFormat.generateSplitsInfo RootInputInitializerManager.run", "", Am, Splits),
        (
            "TezProcessor.run",
            "ByteBuffer.allocate PipelinedSorter.<init> GroupByOperator.flush",
            Task,
            SortBuffer,
        ),
        ("", "mr.HashTableLoader.load ExecMapper.configure", MapReduceTask, HashTable),
        (
            "TezProcessor.run llap.daemon.impl.Callable.run",
            "VectorMapJoinFastLongHashTable.expandAndRehash",
            Daemon,
            HashTable,
        ),
        ("hive.service.cli.Operation.run", "VectorGroupByOperator.process TezChild.main", Task, Aggregation),
        ("", "MapOutput.createMemoryMapOutput tez.runtime.library.MergeManager.reserve", Task, Shuffle),
        ("", "PartitionPruner.prune ql.Driver.compile", Server, Compilation),
    ] {
        let frames =
            |names: &str| names.split_whitespace().map(|name| format!("\tat {name}\r\n")).collect::<String>();
        let error = "java.lang.OutOfMemoryError: Java heap space";
        let log = format!(
            "INFO LlapDaemon is up\nRuntimeException: failed\n{}Caused by: {error}\n{}FAILED: {error}\n",
            frames(outer),
            frames(inner)
        );
        let found: Vec<_> = failures(&log)
            .into_iter()
            .map(|one| (one.explanation.process, one.explanation.memory_use))
            .collect();
        assert_eq!(found, [(Some(process), Some(memory_use))], "{log}");
    }
}

#[test]
fn a_log_cut_anywhere_is_read() {
    let log: String = MESSAGES.iter().map(|case| format!("é{}\n", case.0)).collect();
    for (cut, _) in log.char_indices().step_by(97) {
        assert!(failures(&log[cut..]).iter().all(|one| !one.explanation.fix.is_empty()));
    }
}
