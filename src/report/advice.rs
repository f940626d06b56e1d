//! What each bottleneck means, and what to look at.

use crate::analysis::bottleneck::BottleneckKind as Kind;
use crate::analysis::limit::Limit;
use crate::config::keys::*;
use crate::model::records::{Cause, FailureKind, Part};

/// Scripts depend on these words.
pub fn name(bottleneck: Kind) -> &'static str {
    match bottleneck {
        Kind::Part(part) => part.name(),
        Kind::Cause(cause) => cause.name(),
        Kind::Failure(failure) => failure.name(),
    }
}

pub fn explain(bottleneck: Kind) -> String {
    let (meaning, levers) = advice(bottleneck);
    format!("{meaning}. Look at {}.", levers.join(" and "))
}

/// The limit, if there is one, knows better than the bottleneck what to change.
pub fn explain_with(bottleneck: Kind, limit: Option<Limit>) -> String {
    let with_limit = |limit| format!("{}. {}", advice(bottleneck).0, super::limit::explain(limit));
    limit.map_or_else(|| explain(bottleneck), with_limit)
}

pub fn meaning(bottleneck: Kind) -> &'static str {
    advice(bottleneck).0
}

pub fn levers(bottleneck: Kind) -> Vec<&'static str> {
    advice(bottleneck).1
}

fn advice(bottleneck: Kind) -> (&'static str, Vec<&'static str>) {
    let (meaning, levers): (&str, &[&str]) = match bottleneck {
        Kind::Part(Part::CompileWait) => (
            "Queries wait for the compile lock",
            &[PARALLEL_COMPILATION.info.name, COMPILATION_LIMIT.info.name],
        ),
        Kind::Part(Part::Compile) => ("Compiling takes longer than running", &["cluster.head"]),
        Kind::Part(Part::PoolWait) => (
            "Queries wait for a HiveServer2 thread, which each holds until it ends",
            &[SESSIONS_PER_QUEUE.info.name, EXEC_THREADS.info.name],
        ),
        Kind::Part(Part::SessionWait) => ("Queries wait for a Tez session", &[SESSIONS_PER_QUEUE.info.name]),
        Kind::Part(Part::Submit) => (
            "Queries are so short that starting a DAG takes longest, on a cluster of any size",
            &[RESULTS_CACHE.info.name],
        ),
        Kind::Part(Part::Split) => (
            "Checking paths, listing files and making splits delay the first task, on a cluster of any size",
            &["the tables' files", SPLIT_THREADS.info.name],
        ),
        Kind::Part(Part::Fetch) => ("Clients spend their time fetching rows", &[FETCH_SIZE.info.name]),
        Kind::Cause(Cause::Executors) => (
            "Tasks wait for a free executor, or for a container to start",
            &["cluster.workers", EXECUTORS.info.name],
        ),
        Kind::Cause(Cause::Cpu) => {
            ("Tasks spend their time computing", &["cluster.workers", "cluster.worker"])
        }
        Kind::Cause(Cause::Io) => ("Tasks wait for storage", &[CACHE_SIZE.info.name, IO_THREADS.info.name]),
        Kind::Cause(Cause::Shuffle) => {
            ("Tasks spend their time moving rows between vertices", &[JOIN_THRESHOLD.info.name])
        }
        Kind::Cause(Cause::HashTables) => ("Tasks wait for hash tables to load", &[JOIN_THRESHOLD.info.name]),
        Kind::Cause(Cause::Gc) => ("Daemons stop to collect garbage", &[HEAP.info.name, EXECUTORS.info.name]),
        Kind::Cause(Cause::Retries) => (
            "Tasks that were killed or lost, and DAGs that ran out of memory, are run again",
            &["failures.csv", "the tables' statistics"],
        ),
        Kind::Failure(FailureKind::MapJoinExhaustion) => (
            "A map join's hash table outgrows the memory monitor's threshold",
            &["the tables' statistics", JOIN_THRESHOLD.info.name],
        ),
        Kind::Failure(FailureKind::OutOfMemory) => {
            ("A daemon's heap fills up", &[HEAP.info.name, JOIN_THRESHOLD.info.name])
        }
        Kind::Failure(FailureKind::CompileLockTimeout) => (
            "Queries give up waiting for the compile lock",
            &[PARALLEL_COMPILATION.info.name, COMPILE_LOCK_TIMEOUT.info.name],
        ),
        Kind::Failure(FailureKind::Rejected) => {
            ("HiveServer2's queue is full", &[SESSIONS_PER_QUEUE.info.name, EXEC_QUEUE.info.name])
        }
        Kind::Failure(FailureKind::Deadlock) => {
            ("Tasks block or preempt each other, so that none can finish", &[PREEMPTION.info.name])
        }
        Kind::Failure(FailureKind::Killed) => {
            ("The resource plan's triggers kill queries", &["resource_plan.triggers"])
        }
        Kind::Failure(FailureKind::NoDaemons) => ("No daemon is registered", &["faults"]),
        Kind::Failure(FailureKind::TaskFailed) => {
            ("Tasks are lost with their daemons too often", &["faults", MAX_FAILED_ATTEMPTS.info.name])
        }
        Kind::Failure(FailureKind::NotAllowedInLlap) => {
            ("A vertex runs a user's code, which LLAP does not allow", &[LLAP_MODE.info.name])
        }
        Kind::Failure(FailureKind::SortBufferTooLarge) => {
            ("The sort buffer is not below a task's memory", &[SORT_BUFFER.info.name, EXECUTORS.info.name])
        }
        Kind::Failure(FailureKind::AmOutOfMemory) => {
            ("A Tez AM's heap cannot hold a query's splits", &[AM_MEMORY.info.name, "the tables' files"])
        }
        Kind::Failure(FailureKind::SimulatorBug) => {
            ("The simulation got stuck, which is a bug in llapsim", &["failures.csv"])
        }
        Kind::Part(Part::Run) => ("Queries spend their time running tasks", &["cluster.workers"]),
    };
    (meaning, levers.to_vec())
}
