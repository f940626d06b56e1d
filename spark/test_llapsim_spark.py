"""The driver on a real Spark with two workers, on loopback. LLAPSIM names the program under test."""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

DRIVER = Path(__file__).with_name("llapsim_spark.py").resolve()
LLAPSIM = Path(os.environ["LLAPSIM"]).resolve()
SCENARIO = """
cluster: {workers: 2, worker: D14_v2}
queries:
  - explain: plans/*.txt
  - {name: job, vertices: [{name: Map 1, tasks: 4, task_time: {exponential: 2s}}]}
workload:
  - {name: bi, users: 2, think: 5s, mix: {job: 1}}
  - {name: monday, trace: monday.csv}
duration: 5m
replications: 3
scaling: {takes: 20s, load: {min: 1, max: 5, wait_above: 1s, idle_for: 30s}}
sweep: {cluster.workers: [2, 3]}
"""
STUDY = ["a #study.yaml", "--seed", "7", "--set", "workload.bi.users=3"]
OUT = "on #spark"

# Breaks one shard for as long as a marker file exists.
FAULTY_LLAPSIM = """#!/bin/sh
case "$*" in *--shard=3/4*) if [ -e "$FAULT" ]; then echo "no room left" >&2; exit 2; fi;; esac
exec "$LLAPSIM" "$@"
"""


class DriverTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / STUDY[0]).write_text(SCENARIO)
        (self.folder / "monday.csv").write_text("arrival,query\n10,classic\n20,job\n")
        (self.folder / "plans").mkdir()
        shutil.copy(DRIVER.parent.parent / "tests/plans/classic.txt", self.folder / "plans")

    def call(self, status, *command):
        env = {
            **os.environ,
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "localhost",
            "SPARK_LOCAL_DIRS": str(self.folder),
            # The JVMs live for seconds, so compiling well does not pay.
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "LLAPSIM": str(LLAPSIM),
            "FAULT": str(self.folder / "fault"),
        }
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, check=False)
        printed = done.stdout + done.stderr
        self.assertEqual(done.returncode, status, printed)
        return printed

    def submit(self, status, master, program, *more):
        settings = {
            "spark.ui.enabled": "false",
            "spark.log.level": "ERROR",
            "spark.executor.memory": "512m",
            "spark.cores.max": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "10min",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            "spark.eventLog.dir": str(self.folder),
        }
        options = [f"--master={master}", *(f"--conf={key}={value}" for key, value in settings.items())]
        arguments = [*STUDY, "--out", OUT, "--shards", "4", "--llapsim", program]
        return self.call(
            status, Path(sys.executable).with_name("spark-submit"), *options, *more, DRIVER, *arguments
        )

    def executors_of_tasks(self):
        lines = [line for log in self.folder.glob("app-*") for line in log.read_text().splitlines()]
        tasks = [event for event in map(json.loads, lines) if event["Event"] == "SparkListenerTaskEnd"]
        return [task["Task Info"]["Executor ID"] for task in tasks]

    def assert_same_as_a_plain_run(self):
        self.call(0, LLAPSIM, "run", *STUDY, "--out", "plain")
        plain, on_spark = self.folder / "plain", self.folder / OUT
        self.assertEqual(sorted(os.listdir(on_spark)), sorted(os.listdir(plain)))
        self.assertIn("classic", (plain / "queries.csv").read_text())
        with (plain / "timeline.csv").open() as timeline:
            most_workers = max(float(row["workers"]) for row in csv.DictReader(timeline))
        self.assertGreater(most_workers, 3, "the cluster should have grown")
        for table in plain.glob("*.csv"):
            self.assertEqual((on_spark / table.name).read_bytes(), table.read_bytes(), table.name)

    def test_two_workers_give_the_same_tables_as_a_plain_run(self):
        printed = self.submit(0, "local-cluster[2,1,512]", LLAPSIM)
        self.assertIn("a #study: 2 variants, 6 runs", printed)
        executors = self.executors_of_tasks()
        self.assertEqual((len(executors), len(set(executors))), (4, 2))
        self.assert_same_as_a_plain_run()

    def test_the_cores_and_the_name_are_those_of_spark_submit(self):
        recording, calls = self.folder / "recording", self.folder / "calls"
        recording.write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\nexec "{LLAPSIM}" "$@"\n')
        recording.chmod(0o755)
        self.submit(0, "local[2]", recording, "--name=mine", "--conf=spark.task.cpus=2")
        self.assertEqual(calls.read_text().count("--jobs=2"), 4)
        [log] = self.folder.glob("local-*")
        self.assertIn('"App Name":"mine"', log.read_text())

    def test_a_failed_shard_is_named_and_is_the_only_one_repeated(self):
        faulty, fault = self.folder / "faulty", self.folder / "fault"
        faulty.write_text(FAULTY_LLAPSIM)
        faulty.chmod(0o755)
        fault.touch()
        printed = self.submit(2, "local[2]", faulty)
        self.assertIn("error: shard 3/4: llapsim failed on an executor with status 2: no room left", printed)
        fault.unlink()
        self.assertIn("resuming: 3 of 4 shards reused\n", self.submit(0, "local[2]", faulty))
        self.assert_same_as_a_plain_run()

    def test_bad_input_is_refused_before_spark_starts(self):
        (self.folder / "summary.csv").write_text("mine")
        for change, expected in [
            (["--set", "cluster.workers=many"], "cluster.workers"),
            (["--shards", "0"], "--shards must be"),
            (["--llapsim", "./absent"], "there is no program"),
            (["--out", "monday.csv"], "monday.csv"),
            (["--out", "."], "`summary.csv` would be overwritten"),
        ]:
            printed = self.call(
                2, sys.executable, DRIVER, *STUDY, "--out", OUT, "--llapsim", LLAPSIM, *change
            )
            self.assertIn(expected, printed)
            self.assertNotIn("Traceback", printed)
        self.assertFalse((self.folder / OUT).exists())
