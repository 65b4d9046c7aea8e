"""Limits of a container, from made-up copies of Linux's files."""

from pathlib import Path

import pytest

from tests.helpers import write
from viame_score.core import machine

VERSION_2 = {
    "own": "0::/pod/job\n",
    "groups/pod/cpu.max": "50000 100000\n",
    "groups/pod/job/cpu.max": "max 100000\n",
    "groups/pod/job/memory.max": "9000\n",
    "groups/pod/job/memory.current": "5000\n",
    "groups/pod/job/memory.stat": "anon 4000\ninactive_file 700\n",
}
VERSION_1 = {
    "own": "3:cpu,cpuacct:/job\n4:memory:/job\n",
    "groups/cpu,cpuacct/job/cpu.cfs_quota_us": "100000\n",
    "groups/cpu,cpuacct/job/cpu.cfs_period_us": "100000\n",
    "groups/memory/memory.limit_in_bytes": "9000\n",
    "groups/memory/memory.usage_in_bytes": "5000\n",
    "groups/memory/memory.stat": "total_inactive_file 700\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_containers_quota_and_what_it_already_uses(monkeypatch, files):
    for name, text in files.items():
        write(name, text)
    monkeypatch.setattr(machine, "_CGROUPS", Path("groups"))
    monkeypatch.setattr(machine, "_OWN_CGROUPS", Path("own"))
    assert (machine.cores(), machine.free_memory()) == (1, 4700)
