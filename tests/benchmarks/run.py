"""Time each job in `jobs/` beside its baseline, and then whole commands. For Linux.

python tests/benchmarks/run.py [JOB... | commands]
"""

import json
import os
import resource
import runpy
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

HERE = Path(__file__).parent
SHARED = Path(os.environ.get("TRUEPLUME_SHARED", HERE.parents[2] / "shared")).absolute()
JOBS = sorted(path.stem for path in HERE.glob("jobs/*.py"))
COMMANDS = {
    "--help": "--help",
    "ingest ozone-france": "ingest w stations.csv observations.csv.gz forecasts.csv.gz",
    "correct, kfan for 2016": "correct w --variable o3 --method kfan --from 2016-01-01",
    "verify, that year": "verify w --variable o3",
    "verify --no-probabilistic": "verify w --variable o3 --no-probabilistic",
}
sys.path.append(str(HERE.parent))


def timed(call, clock, repeats):
    """The result, and the least time that it took."""
    times = []
    for _ in range(repeats):
        result, start = None, clock()
        result = call()
        times.append(clock() - start)
    return result, min(times)


def measure(job, cores):
    """On one core in CPU seconds, beside the baseline. On two by the wall clock, from cold."""
    yardstick = SimpleNamespace(**runpy.run_path(str(SHARED / "yardstick.py")))
    race = import_module(f"jobs.{job}").prepare(SHARED, yardstick)
    clock = time.process_time if cores == 1 else time.perf_counter
    figures = {"first": timed(race.ours, clock, 1)[1]}
    ours, figures["seconds"] = timed(race.ours, clock, 5 if figures["first"] < 2 else 3)
    figures["peak"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    if cores == 1:
        theirs, figures["baseline"] = timed(race.baseline(), clock, 2)
        race.check(ours, theirs)
    return figures


def in_a_process(job, cores, **environment):
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    printed = subprocess.check_output(
        [sys.executable, __file__, "--measure", job, str(cores)],
        env=os.environ | environment,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    return SimpleNamespace(**json.loads(printed.splitlines()[-1]))


def in_y(ratio):
    return f"{ratio:.3g} Y" if ratio >= 1 else f"Y/{1 / ratio:.3g}"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def print_jobs(jobs):
    heading("Job", "Y", "One core", "Ratio", "Target", "Two cores", "Cold", "Peak memory")
    for name in jobs:
        job = import_module(f"jobs.{name}")
        with TemporaryDirectory() as empty:
            one, two = in_a_process(name, 1), in_a_process(name, 2, NUMBA_CACHE_DIR=empty)
        ratio = one.seconds / one.baseline
        row(
            job.TITLE,
            f"{one.baseline:.2f} s",
            f"{one.seconds:.3f} s",
            in_y(ratio),
            f"{in_y(job.TARGET)}, {'met' if ratio <= job.TARGET else 'MISSED'}",
            f"{two.seconds:.3f} s",
            f"{two.first:.1f} s",
            f"{two.peak:,.0f} MB",
        )


def whole_process(line, folder):
    start = time.perf_counter()
    program = Path(sys.executable).with_name("trueplume")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # or Python compiles pandas every time
    with subprocess.Popen([program, *line.split()], cwd=folder, env=env, **quiet) as process:
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{wall:.2f} s", f"{cpu:.2f} s", f"{usage.ru_maxrss / 1024:,.0f} MB"


def print_commands():
    heading("Whole process", "Wall clock", "CPU", "Peak memory")
    for warm in (False, True):  # the first round compiles any kernel that is not cached
        with TemporaryDirectory() as folder:
            for path in (SHARED / "data/ozone-france").iterdir():
                Path(folder, path.name).symlink_to(path)
            for title, line in COMMANDS.items():
                figures = whole_process(line, folder)
                if warm:
                    row(title, *figures)


def main(words):
    if words[:1] == ["--measure"]:
        print(json.dumps(measure(words[1], int(words[2]))))
        return
    if set(words) - {*JOBS, "commands"}:
        sys.exit(f"Choose from: {', '.join(JOBS)}, commands.")
    if not (SHARED / "yardstick.py").exists():
        sys.exit(f"There is no yardstick.py in {SHARED}. Set TRUEPLUME_SHARED.")
    # First, while this process is small: on Linux a child's peak memory starts at its parent's.
    if not words or "commands" in words:
        print_commands()
        print()
    if jobs := [job for job in JOBS if job in words or not words]:
        print_jobs(jobs)


if __name__ == "__main__":
    main(sys.argv[1:])
