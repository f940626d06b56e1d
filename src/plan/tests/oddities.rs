//! Whole plans that look as if they were cut short. Hive's own test outputs have each kind.

use super::sketch::{self, SINK, WRITE};
use super::*;

#[test]
fn a_statement_that_runs_nothing_is_read_and_one_that_was_cut_is_not() {
    let listed = "STAGE DEPENDENCIES:\n  Stage-0 is a root stage\n  Stage-1 depends on stages: Stage-0\n\nSTAGE PLANS:\n";
    let concatenate = format!("{listed}  Stage: Stage-0\n\n  Stage: Stage-1\n    Move Operator\n");
    for whole in [
        "STAGE DEPENDENCIES:\n\nSTAGE PLANS:\n",
        r#"{"STAGE DEPENDENCIES":{},"STAGE PLANS":{}}"#,
        &concatenate,
    ] {
        assert!(as_recorded(whole).vertices.is_empty());
    }
    for cut in ["STAGE DEPENDENCIES:\n", listed, concatenate.strip_suffix("    Move Operator\n").unwrap()] {
        assert!(refusal(cut).to_string().contains("cut short"), "{cut}");
    }
}

#[test]
fn a_unique_join_has_all_its_inputs() {
    let unique = ";Unique Join 0 to 0".repeat(3);
    let join = format!("Merge Join Operator|condition map:{unique}|keys:;0 k (type: int)|30");
    let scan = ["TableScan|alias: t|10", SINK];
    let text = sketch::plan(
        &["Reducer 2 <- Map 1 (SIMPLE_EDGE), Map 3 (SIMPLE_EDGE), Map 4 (SIMPLE_EDGE)"],
        &[("Map 1", &scan), ("Map 3", &scan), ("Map 4", &scan), ("Reducer 2", &[&join, WRITE])],
    );
    assert_eq!(as_recorded(&text).edges.len(), 3);
}

#[test]
fn a_lateral_view_that_two_branches_share_writes_once_for_each() {
    let start = ["TableScan|alias: t|10", "Lateral View Forward|10"];
    let branch = |first: &str| {
        let whole = sketch::tree(&[start[0], start[1], first, "Lateral View Join Operator|10", WRITE]);
        whole.strip_prefix(&sketch::tree(&start)).unwrap().to_string()
    };
    let pair = branch("Select Operator|10") + &branch("UDTF Operator|10");
    let outline = as_recorded(&(sketch::plan(&[], &[("Map 1", &start)]) + &pair + &pair));
    assert_eq!(outline.vertices[0].operators.iter().filter(|operator| operator.name == "write").count(), 2);
}

#[test]
fn a_reference_may_be_indented_under_the_sink_before_it() {
    let text = "\
Vertex dependency in root stage
Map 1 <- Map 2 (BROADCAST_EDGE)

Stage-0
  Fetch Operator
    limit:-1
    Stage-1
      Map 1 llap
      File Output Operator [FS_9]
        TableScan [TS_0] (rows=500 width=10)
          default@big,big,Tbl:COMPLETE,Col:NONE,Output:[\"k\"]
      File Output Operator [FS_8]
        Map Join Operator [MAPJOIN_7] (rows=500 width=10)
          Conds:TS_0.k=RS_6.k(Inner),Output:[\"_col1\"]
        <-Map 2 [BROADCAST_EDGE] llap
          BROADCAST [RS_6]
            PartitionCols:k
            TableScan [TS_3] (rows=25 width=7)
              default@small,small,Tbl:COMPLETE,Col:NONE,Output:[\"k\"]
           Please refer to the previous TableScan [TS_0]
";
    assert_eq!(as_recorded(text).algorithms(), [Algorithm::MapJoin]);
}
