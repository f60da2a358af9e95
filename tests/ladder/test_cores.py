"""The number of jobs keeps within a cgroup's CPU quota. Folders stand in for the kernel's."""

import os

import pytest
from support import write_bot

from durak_ladder.executors import cores

V1 = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}
CASES = {
    "no cgroups": (None, {}, 64),
    "no quota": ("0::/a", {"a/cpu.max": "max 100000\n"}, 64),
    "a container": ("0::/", {"cpu.max": "250000 100000\n"}, 3),
    "a fraction": ("0::/", {"cpu.max": "1000 100000\n"}, 1),
    "more than there are": ("0::/", {"cpu.max": "9900000 100000\n"}, 64),
    "a parent": ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "800000 100000"}, 2),
    "version 1": ("2:cpu,cpuacct:/docker/x", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "400000\n"}, 4),
    "version 1, no quota": ("2:cpu,cpuacct:/", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 64),
}


@pytest.mark.parametrize("case", CASES)
def test_the_smallest_limit_counts(tmp_path, monkeypatch, case):
    membership, files, expected = CASES[case]
    for name, text in files.items():
        write_bot(tmp_path / name, text)
    if membership:
        write_bot(tmp_path / "own", f"7:memory:/other\n{membership}\n")
    monkeypatch.setattr(cores, "GROUPS", tmp_path)
    monkeypatch.setattr(cores, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert cores.cores() == expected
