//! The settings that `SET` can change for one query. The others belong to a daemon, an AM or the server.

use super::keys::{self, Info};

pub static SESSION_KEYS: [&Info; 51] = [
    &keys::FETCH_CONVERSION.info,
    &keys::FETCH_THRESHOLD.info,
    &keys::FETCH_CACHING.info,
    &keys::RESULTS_CACHE.info,
    &keys::CACHES_PLAIN_TABLES.info,
    &keys::WAITS_FOR_RESULTS.info,
    &keys::AUTO_CONVERT_JOIN.info,
    &keys::JOIN_THRESHOLD.info,
    &keys::MAX_TABLE_ENTRIES.info,
    &keys::MAX_SHUFFLE_SIZE.info,
    &keys::PARTITIONED_HASH_JOIN.info,
    &keys::BUCKET_MAP_JOIN.info,
    &keys::SMB_JOIN.info,
    &keys::OVERSUBSCRIBE_FACTOR.info,
    &keys::OVERSUBSCRIBE_EXECUTORS.info,
    &keys::INFLATION_FACTOR.info,
    &keys::MONITOR_INTERVAL.info,
    &keys::FAST_TABLES.info,
    &keys::LOAD_FACTOR.info,
    &keys::KEY_COUNT_ADJUSTMENT.info,
    &keys::WRITE_BUFFER.info,
    &keys::LOAD_THREADS.info,
    &keys::VECTORIZATION.info,
    &keys::PARTITION_PRUNING.info,
    &keys::SEMIJOIN_REDUCTION.info,
    &keys::INDEX_FILTER.info,
    &keys::AGGREGATION_MEMORY.info,
    &keys::AGGREGATION_FLUSH.info,
    &keys::AGGREGATION_ENTRIES.info,
    &keys::AGGREGATION_REDUCTION.info,
    &keys::WINDOW_ROWS.info,
    &keys::SORT_BUFFER.info,
    &keys::UNSORTED_BUFFER.info,
    &keys::FETCH_BUFFER.info,
    &keys::BYTES_PER_REDUCER.info,
    &keys::REDUCERS.info,
    &keys::MAX_REDUCERS.info,
    &keys::AUTO_REDUCERS.info,
    &keys::MIN_PARTITION_FACTOR.info,
    &keys::MAX_PARTITION_FACTOR.info,
    &keys::REDUCERS_PER_EXECUTOR.info,
    &keys::SLOW_START_MIN.info,
    &keys::SLOW_START_MAX.info,
    &keys::SPLIT_STRATEGY.info,
    &keys::SPLIT_WAVES.info,
    &keys::GROUP_MIN.info,
    &keys::GROUP_MAX.info,
    &keys::GROUP_NODE_LOCAL.info,
    &keys::REEXECUTION.info,
    &keys::REEXECUTION_STRATEGIES.info,
    &keys::REEXECUTION_COUNT.info,
];

/// Today's name of the key, if a session may set it.
pub fn session_key(name: &str) -> Option<&'static str> {
    let name = keys::current_name(name);
    SESSION_KEYS.iter().map(|key| key.name).find(|key| *key == name)
}
