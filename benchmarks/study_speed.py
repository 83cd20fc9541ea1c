"""The letter tree beside Weka's J48, and `leafwise study` on a table the size of gisette.

LEAFWISE_TEST_DATA=... python -m benchmarks.study_speed [j48] [arff] [csv]

`j48` needs Debian's weka package, or WEKA_JAR, and a JDK. Times are CPU seconds, which other
work on the machine changes little.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from leafwise.study import read_table
from leafwise.study.trees.c45 import build_tree

RUNS = 5
MOST_RATIO, MOST_SECONDS, MOST_BYTES = 2, 600, 2e9
ROWS, COLUMNS, INFORMATIVE = 7000, 5000, 50

# Only the building thread's time counts: not the JVM's start, its compiler or its collector.
TIMER = """
import java.lang.management.ManagementFactory;
public class Timer {
  public static void main(String[] arguments) throws Exception {
    var table = new weka.core.Instances(new java.io.FileReader(arguments[0]));
    table.setClassIndex(table.numAttributes() - 1);
    var clock = ManagementFactory.getThreadMXBean();
    for (int run = 0; run < Integer.parseInt(arguments[1]); run++) {
      long start = clock.getCurrentThreadCpuTime();
      new weka.classifiers.trees.J48().buildClassifier(table);
      System.out.println((clock.getCurrentThreadCpuTime() - start) / 1e9);
    }
  }
}
"""


def beside_j48(scratch):
    path = Path(os.environ["LEAFWISE_TEST_DATA"]) / "tables" / "letter.arff"
    jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
    (scratch / "Timer.java").write_text(TIMER)
    command = ["java", "-cp", jar, scratch / "Timer.java", path, str(RUNS)]
    weka = [float(line) for line in subprocess.check_output(command, text=True).split()]
    table, ours = read_table(path), []
    for _ in range(RUNS):
        start = time.process_time()
        build_tree(table.values, table.labels)
        ours.append(time.process_time() - start)
    ours, cold, warm = statistics.median(ours), weka[0], statistics.median(weka[1:])
    print(
        f"letter: ours {ours:.2f} s; J48 {cold:.2f} s in a fresh JVM ({ours / cold:.2f}×),"
        f" {warm:.2f} s in a warm one ({ours / warm:.2f}×)"
    )
    return ours <= MOST_RATIO * warm


def write_wide_table(path):
    """Two classes in unit noise, apart by 0.6 in the informative columns, whose names it gives."""
    random = np.random.default_rng(0)
    names = [f"f{column}" for column in range(COLUMNS)]
    informative = random.choice(COLUMNS, INFORMATIVE, replace=False)
    with path.open("w") as file:
        if path.suffix == ".arff":
            attributes = "".join(f"@attribute {name} numeric\n" for name in names)
            file.write(f"@relation wide\n{attributes}@attribute class {{a,b}}\n@data\n")
        else:
            file.write(",".join([*names, "class"]) + "\n")
        line = "%.5f," * COLUMNS + "%s\n"
        for label in random.integers(0, 2, ROWS):
            row = random.normal(size=COLUMNS)
            row[informative] += 0.6 * label
            file.write(line % (*row.tolist(), "ab"[label]))
    return {names[column] for column in informative}


def on_wide_table(path):
    informative, met = write_wide_table(path), True
    for arguments in (["tree"], ["select", "--method", "cfs"]):
        command = [sys.executable, "-m", "leafwise_cli", "study", *arguments, path, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"study {arguments[0]} failed")
        report = json.loads(output)
        used = set(report.get("selected", ())) | {
            c["feature"] for rule in report.get("rules", ()) for c in rule["conditions"]
        }
        seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024
        print(
            f"{path.stat().st_size / 1e6:.0f} MB {path.suffix}, {' '.join(arguments)}:"
            f" {seconds:.0f} s, {peak / 1e9:.2f} GB; uses {len(used & informative)} of the"
            f" {INFORMATIVE} informative columns and {len(used - informative)} others",
            flush=True,
        )
        met &= seconds <= MOST_SECONDS and peak <= MOST_BYTES
    path.unlink()
    return met


def main():
    with tempfile.TemporaryDirectory() as folder:
        met = [
            beside_j48(Path(folder)) if part == "j48" else on_wide_table(Path(folder, f"t.{part}"))
            for part in sys.argv[1:] or ["j48", "arff", "csv"]
        ]
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
