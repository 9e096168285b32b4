import subprocess
from pathlib import Path

import pytest

from tests.helpers import ALBUM


@pytest.fixture(autouse=True)
def plugin(tmp_path):
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", tmp_path / "npu.so", Path(__file__).with_name("delegate.c")], check=True
    )


@pytest.mark.parametrize("command", [("analyze", ALBUM / "biden.jpg"), ("organize", ALBUM)])
def test_the_network_runs_on_the_delegate(kinlens, command):
    assert "the delegate ran" in kinlens(*command, "--delegate", "npu.so").stdout


@pytest.mark.parametrize(
    ("delegate", "reason"),
    [
        ("missing.so", "does not load"),
        ("", "does not load"),
        ("libm.so.6", "tflite_plugin_create_delegate"),
        ("npu.so;mode=absent", "no accelerator"),
        ("npu.so;mode=refuse", "takes none"),
        ("npu.so;mode=break", "cannot run it"),
        ("nnapi", "only on Android"),
    ],
)
def test_there_is_no_fall_back_to_the_cpu(kinlens, delegate, reason):
    result = kinlens("analyze", ALBUM / "biden.jpg", "--delegate", delegate)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert reason in result.stderr


def test_bench_refuses_before_it_times(kinlens):
    assert "does not load" in kinlens("bench", "--delegate", "missing.so", "--runs", 10_000).stderr
