//! Bad input gets exit code 2 and a message with its place, its cause and what to write instead.

use std::fs;

use assert_cmd::Command;

const GOOD: &str = "\
cluster:
  workers: 4
  worker: D14_v2
tables:
  sales: {rows: 1e6, row_bytes: 40}
queries:
  - name: report
    scan: {table: sales, read: 0.5}
workload:
  - name: team
    users: 2
    think: 10s
duration: 1m
";

/// Runs `s.yaml` among `files`, which must be refused with each of `parts` in the message.
fn assert_refused(files: &[(&str, &str)], arguments: &[&str], place: &str, parts: [&str; 2]) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_llapsim"));
    let run = command
        .current_dir(&folder)
        .args(["run", "s.yaml", "--out", "result"])
        .args(arguments)
        .assert()
        .code(2);
    let stderr = String::from_utf8_lossy(&run.get_output().stderr);
    let message = stderr.split_once("error: ").expect("an error is printed").1;
    let (cause, help) = message.split_once("\n  help: ").unwrap_or_else(|| panic!("no help in {message}"));
    assert!(cause.starts_with(&format!("{place}: ")), "{place}: {message}");
    assert!(cause.contains(parts[0]) && help.contains(parts[1]), "{parts:?}: {message}");
    assert!(!folder.path().join("result").exists());
}

#[test]
fn a_wrong_value_is_refused_on_its_line() {
    for (good, bad, line, parts) in [
        ("workers: 4", "wrokers: 4", 2, ["unknown field `wrokers`", "did you mean `workers`?"]),
        ("  workers: 4\n", "", 1, ["`workers` is missing", "add `workers:`"]),
        ("workers: 4", "workers: four", 2, ["cluster.workers: expected a whole number", "8"]),
        ("workers: 4", "workers: 0", 2, ["out of range", "1 to 10000"]),
        ("workers: 4", "workers: [4, 8]", 2, ["found a list", "one value"]),
        ("  workers: 4", "\tworkers: 4", 2, ["not valid YAML", "spaces"]),
        ("D14_v2", "D41_v2", 3, ["unknown machine type", "_v2`?"]),
        ("D14_v2", "{vcpus: 8, memory: 64}", 3, ["cluster.worker.memory: `64` has no unit", "GB"]),
        ("1e6", "1,000,000", 5, ["000", "commas"]),
        ("1e6", ".inf", 5, ["tables.sales.rows", "2.9e9"]),
        ("table: sales", "table: sale", 8, ["unknown table", "did you mean `sales`?"]),
        ("read: 0.5", "read: 50", 8, ["queries.report.scan.read", "up to 1"]),
        ("read: 0.5}", "read: 0.5}\n    steps: [agregate: {groups: 1}]", 9, ["agregate", "`aggregate`?"]),
        ("scan: {table: sales, read: 0.5}", "explain: q*.txt", 8, ["no file matches", "relative"]),
        ("users: 2", "rate: 30", 11, ["not a rate", "30/h"]),
        ("users: 2", "rate: 30/h", 10, ["takes no `think`", "remove"]),
        ("think: 10s", "think: 10", 12, ["workload.team.think: `10` has no unit", "ms, s"]),
        ("think: 10s", "think: {uniform: [9s, 1s]}", 12, ["shorter first", "[5s, 15s]"]),
        ("think: 10s", "mix: {reprot: 1}", 12, ["unknown query", "did you mean `report`?"]),
        ("duration: 1m", "", 10, ["never ends", "duration: 1h"]),
    ] {
        assert_refused(&[("s.yaml", &GOOD.replace(good, bad))], &[], &format!("s.yaml:{line}"), parts);
    }
}

#[test]
fn a_wrong_section_is_refused_on_its_line() {
    let many = format!("{:?}", (1..=101).collect::<Vec<_>>());
    for (section, parts) in [
        ("version: 2", ["format 1, not 2", "newer llapsim"]),
        ("duration: 2m", ["duration", "keep one"]),
        ("warmup: 1m", ["leaves nothing", "shorten"]),
        ("hive_version: 2.3", ["unknown version `2.3`", "hdp2.6"]),
        ("hive.llap.io.enabled: false", ["unknown field", "under `config:`"]),
        ("config: {hive.llap.daemon.num.executor: 8}", ["unknown Hadoop key", "num.executors`?"]),
        ("config: {hive.llap.io.enabled: no}", ["not a boolean", "true or false"]),
        ("config: {hive.execution.engine: mr}", ["not simulated", "tez"]),
        (
            "resource_plan: {pools: [{name: a.b, alloc_fraction: 1, query_parallelism: 1}]}",
            ["parent `a`", "add that"],
        ),
        (
            "resource_plan: {pools: [{name: a, alloc_fraction: 1, query_parallelism: 1, streams: [nobody]}]}",
            ["unknown stream", "one of team"],
        ),
        ("faults: [{at: 20m, pause_daemons: 1}]", ["needs a length", "back_after"]),
        ("config: {tez.grouping.min-size: 2GB}", ["above tez.grouping.max-size", "set both"]),
        ("sizing: none\nhive_version: '3.1'", ["`mr`, Hive's default,", "hive.execution.engine: tez"]),
        ("variants: {a: {cluster.storage: adsl}}", ["unknown store", "adls"]),
        ("config_files: [site.xml]", ["no file `site.xml`", "relative"]),
        ("costs: {gc_efficiency: 0}", ["costs.gc_efficiency", "to 1"]),
        ("faults: [{at: 20m, lose_daemons: 1, add_daemons: 1}]", ["exactly one", "write it like"]),
        ("variants: {big: {cluster.wokers: 8}}", ["unknown field", "`workers`?"]),
        ("variants: {a: {}, b: {workload.team.users: 0}}", ["in the variant `b`", "from 1"]),
        ("sweep: {cluster.workers: [4, 4]}", ["twice", "once"]),
        (&format!("sweep: {{seed: {many}, cluster.workers: {many}}}"), ["10201 variants", "fewer"]),
    ] {
        assert_refused(&[("s.yaml", &format!("{GOOD}{section}\n"))], &[], "s.yaml:14", parts);
    }
}

#[test]
fn a_wrong_argument_is_named() {
    for (argument, parts) in [
        ("cluster.workers", ["KEY=VALUE", "cluster.workers=8"]),
        ("cluster.workers=-1", ["whole number", "8"]),
        ("workload.tema.users=3", ["unknown list item", "`team`?"]),
        ("llap_heap_size=lots", ["llap_heap_size", "4GB"]),
    ] {
        assert_refused(&[("s.yaml", GOOD)], &["--set", argument], &format!("--set {argument}"), parts);
    }
}

#[test]
fn a_fault_in_another_file_is_placed_in_that_file() {
    let executors = |value| {
        format!(
            "\n<configuration>\n<property name='hive.llap.daemon.num.executors' value='{value}'/>\n</configuration>"
        )
    };
    for (argument, text, parts) in [
        ("config_files=other", &executors("many")[..], ["`many` is not allowed", "whole number"]),
        ("config_files=other", &executors("${CORES}"), ["has no value", "under `config`"]),
        (
            "config_files=other",
            "\n<configuration>\n<property></configuration>",
            ["not well-formed", "<property>"],
        ),
        ("costs=other", "version: 1\ncosts:\n  sumbit: 1s", ["unknown field", "`submit`?"]),
        (
            "workload=[{name: t, trace: other}]",
            "arrival,query\n0,report\n5,reports",
            ["unknown query", "`report`?"],
        ),
        (
            "workload=[{name: t, trace: other}]",
            "arrival,query\n\n03/04/2026 09:00,report",
            ["the month", "year first"],
        ),
    ] {
        assert_refused(&[("s.yaml", GOOD), ("other", text)], &["--set", argument], "other:3", parts);
    }
}

#[test]
fn work_beyond_the_limits_is_refused_before_it_starts() {
    let files = [("s.yaml", GOOD)];
    for (conversion, cause) in [("more", "`result_rows`"), ("none", "`files`")] {
        let conversion = format!("--set=hive.fetch.task.conversion={conversion}");
        let arguments = ["--set", "tables.sales={rows: 1e15, row_bytes: 1e4}", &conversion];
        assert_refused(&files, &arguments, "s.yaml:7", ["limit", cause]);
    }
    let flood = GOOD.replace("users: 2\n    think: 10s", "rate: 1000000/s");
    assert_refused(&[("s.yaml", &flood)], &[], "s.yaml:10", ["limit", "lower the load"]);
}

#[test]
fn a_file_beyond_the_limits_is_refused_by_the_limits_name() {
    let list = |count: usize, item: &str| {
        (0..count).map(|index| item.replace('N', &index.to_string())).collect::<Vec<_>>().join(", ")
    };
    let aliases: String = (1..9).map(|n| format!(", &a{n} [{}]", list(9, &format!("*a{}", n - 1)))).collect();
    for (section, limit) in [
        (format!("seed: {}{}", "[".repeat(100), "]".repeat(100)), "limit of 64 levels"),
        (format!("seed: {}", "[".repeat(100_000)), "limit of 64 levels"),
        (format!("variants: {{a: {{{}b: 1}}}}", "b.".repeat(100)), "limit of 64 levels"),
        (format!("seed: [&a0 x{aliases}]"), "limit of 500000 keys and values"),
        (format!("faults: [{}]", list(1001, "{at: Ns, add_daemons: 1}")), "1001 faults"),
        (format!("sweep: {{{}}}", list(101, "hive.kN: [1]")), "101 swept keys"),
        (format!("variants: {{a: {{config: {{{}}}}}}}", list(1001, "hive.kN: 1")), "1001 changes"),
        (format!("replications: 10000\nsweep: {{seed: [{}]}}", list(101, "N")), "1010000 runs"),
    ] {
        assert_refused(&[("s.yaml", &format!("{GOOD}{section}\n"))], &[], "s.yaml:14", [limit, ""]);
    }
    let long = [("s.yaml", GOOD), ("t", &"\n".repeat(5_000_001))];
    assert_refused(&long, &["--set", "workload=[{name: t, trace: t}]"], "t", ["limit of 5000000 lines", ""]);

    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(513 << 20).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_llapsim"));
    let refused = command.arg("plan").arg(huge.path()).assert().code(2);
    assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains("limit of 512MB"));
}

#[test]
fn a_table_of_no_size_is_refused() {
    let scenario = GOOD.replace("row_bytes: 40", "row_bytes: 40, size: 0");
    assert_refused(&[("s.yaml", &scenario)], &[], "s.yaml:5", ["`size` must be above 0", "leave it out"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_would_not_fit_in_memory_is_refused_before_it_starts() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.yaml"), GOOD).unwrap();
    let script = "ulimit -v 4000000 && exec \"$0\" run s.yaml --set 'workload=[{name: open, rate: 200/s}]' --set duration=1d --set replications=5";
    let mut command = Command::new("sh");
    let refused =
        command.current_dir(&folder).args(["-c", script, env!("CARGO_BIN_EXE_llapsim")]).assert().code(2);
    assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains("8.6e7 queries need"));
}
