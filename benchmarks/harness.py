"""What the benchmarks share: a process of its own for each contender, timing, and tables."""

import multiprocessing
import os
import platform
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields
from pathlib import Path

import pandas as pd

CORES = len(os.sched_getaffinity(0))


def peak_gigabytes():
    """This process's highest resident memory so far (Linux)."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def _with_peak(function, arguments):
    return {**function(*arguments), "peak GB": peak_gigabytes()}


def alone(function, *arguments):
    """Run `function`, which returns a dict, in a new process, and add that process's peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def timed(function, repeats=3):
    """The median seconds of `function()`, and its last result."""
    seconds = []
    for _ in range(repeats):
        result = None  # so that two results never share the memory peak
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def typical(function, budget=0.3):
    """The median seconds of `function()`, repeated for `budget` seconds, and three times unless it is slow."""
    seconds = []
    while sum(seconds) < (budget if len(seconds) >= 3 else 5 * budget) and len(seconds) < 200:
        seconds.append(timed(function, 1)[0])
    return statistics.median(seconds)


def fresh(data):
    """The same `Interactions` with nothing cached, so that no repeat gains from an earlier one."""
    return type(data)(*(getattr(data, field.name) for field in fields(data)))


def show(title, rows):
    """Print rows of results as a Markdown table."""
    frame = pd.DataFrame(rows).map(lambda cell: f"{cell:.4g}" if isinstance(cell, float) else str(cell))
    lines = [frame.columns, ["---"] * frame.shape[1], *frame.replace("nan", "").to_numpy()]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def describe_machine():
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{name[1] if name else platform.machine()}, {CORES} cores, Python {platform.python_version()}")
