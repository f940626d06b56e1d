//! `llapsim diagnose LOG PLAN`: from an error to a fix.

use assert_cmd::Command;
use serde_json::Value;

const SCENARIO: &str = "
cluster: {workers: 4, worker: D14_v2}
config: {hive.query.reexecution.enabled: false}
tables: {sales: {rows: 2e9, row_bytes: 24}, customers: {rows: 1e6, row_bytes: 40}}
queries:
  - {name: report, scan: {table: sales}, steps: [join: {table: customers}, aggregate: {groups: 10}]}
  - {name: other, vertices: [{name: Map 1, tasks: 4, task_time: 1s}]}
workload: [{name: once, sequence: [report, other]}]
replications: 1
";

fn diagnose(input: &str) -> std::process::Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.yaml"), SCENARIO).unwrap();
    let log = format!(
        "Hash table loading exceeded memory limits for input: {input} numEntries: 200000000 estimatedMemoryUsage: 9000000000"
    );
    let mut command = Command::cargo_bin("llapsim").unwrap();
    command
        .current_dir(&folder)
        .args(["diagnose", "-", "s.yaml", "--format", "json"])
        .write_stdin(log)
        .output()
        .unwrap()
}

#[test]
fn a_table_200_times_its_estimate_is_found_and_statistics_save_the_query() {
    let output = diagnose("Map 2");
    let printed: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let found = &printed["simulated"];
    assert_eq!(
        (&found["query"], &found["table"], &found["rows"]),
        (&"report".into(), &"customers".into(), &2e8.into())
    );
    assert_eq!(found["unchanged"]["outcome"], "fails");
    let remedies = found["remedies"].as_array().unwrap();
    assert!(
        remedies.len() == 5
            && remedies[0]["outcome"] == "survives"
            && remedies[0]["others_latency_s"].is_f64(),
        "{found:#}"
    );
    // 8 GB of rows are above any threshold here, so each of these gives a shuffle join.
    for start in [
        "ANALYZE TABLE customers",
        "SET hive.auto.convert.join=false",
        "SET hive.auto.convert.join.noconditionaltask.size",
    ] {
        let remedy =
            remedies.iter().find(|remedy| remedy["apply"].as_str().unwrap().starts_with(start)).unwrap();
        assert!(remedy["outcome"] == "survives" && remedy["margin"].is_null(), "{remedy:#}");
    }
}

#[test]
fn an_error_from_another_query_is_refused() {
    let output = diagnose("Map 9");
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("broadcasts Map 9")
    );
}

#[test]
fn a_profile_keeps_its_estimate_when_its_table_grows() {
    let (folder, lab) = (tempfile::tempdir().unwrap(), "tests/lab/recordings/changes/joins");
    let llapsim = || Command::cargo_bin("llapsim").unwrap();
    let inputs = ["history", "plans"].map(|part| format!("{lab}/{part}/before"));
    llapsim().arg("import").args(inputs).arg("--out").arg(folder.path()).assert().success();
    let log = "Hash table loading exceeded memory limits for input: Map 4 numEntries: 200000000 and so on";
    let profile = folder.path().join("profiles/select_8e5881.json");
    let output = llapsim().args(["diagnose", "-"]).arg(profile).write_stdin(log).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ANALYZE TABLE items") && printed.contains("It fails"), "{output:?}");
}

#[test]
fn a_folder_is_read_with_its_protobuf_history_and_each_finding_names_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let error = "Hash table loading exceeded memory limits for input: Map 2 numEntries: 5 and so on\n";
    let field = |tag: u8, bytes: &[u8]| [&[tag << 3 | 2, bytes.len() as u8], bytes].concat();
    let pair = [field(1, b"diagnostics"), field(2, b"java.lang.OutOfMemoryError: Java heap space")].concat();
    let event = [field(1, b"DAG_FINISHED"), field(10, &pair)].concat();
    let header = b"SEQ\x06\x0cNullWritable\x14ProtoMessageWritable\0\0\0\0\0\0sixteen-byte-run";
    let history =
        [header, &(event.len() as u32 + 1).to_be_bytes()[..], &[0; 4], &[event.len() as u8], &event].concat();
    for (name, bytes) in
        [("a.log", format!("INFO\n{error}").into_bytes()), ("b.log", error.into()), ("dag_1", history)]
    {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let output =
        Command::cargo_bin("llapsim").unwrap().current_dir(&folder).args(["diagnose", "."]).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        printed.contains("Error 1 of 1, at line 2 of ./a.log") && printed.contains("At line 1 of ./dag_1"),
        "{output:?}"
    );
}
