import pytest

from edge_runtime.device import system
from tests.helpers import rows


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Into a made-up /sys and /proc."""
    monkeypatch.setattr(system, "ROOT", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))

    def write(name, text):
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755)

    return write


def test_every_stage_is_timed(kinlens):
    timings = rows(kinlens("bench", "--json", "--runs", 1, "--threads", 2))
    kinds = {row["stage"].split(":")[0] for row in timings}
    assert kinds == {"decode", "detect", "landmarks", "align", "network", "photo", "stream", "cold start"}
    assert all(row["median_ms"] == row["p95_ms"] > 0 and row["threads"] == 2 for row in timings)
    assert timings[-1]["peak_mb"] > 10


def test_python_files_in_the_working_directory_are_not_run(kinlens, tmp_path):
    for module in ("numpy", "random", "edge_runtime"):
        (tmp_path / f"{module}.py").write_text("open('ran', 'w')")
    result = kinlens("bench", "--runs", 1, "--threads", 1)
    assert (result.returncode, (tmp_path / "ran").exists()) == (0, False)


def test_a_raspberry_pi_is_named(write):
    write("proc/cpuinfo", "model name\t: ARMv7 Processor\nFeatures\t: fp asimd\n\nModel\t\t: Raspberry Pi 4 Model B\n")
    assert system.describe_device().startswith("Raspberry Pi 4 Model B (")
    assert "asimd" in system.describe_device()


@pytest.mark.parametrize(
    ("name", "calm", "hot"),
    [
        ("sys/devices/platform/soc/soc:firmware/get_throttled", "50000\n", "50004\n"),
        ("vcgencmd", "#!/bin/sh\necho throttled=0x0", "#!/bin/sh\necho throttled=0x80008"),
        ("sys/devices/system/cpu/cpu0/thermal_throttle/core_throttle_count", "17\n", "18\n"),
        ("sys/class/thermal/cooling_device0/cur_state", "0\n", "2\n"),
    ],
)
def test_throttling_is_noticed_and_remembered(write, name, calm, hot):
    write("sys/class/thermal/cooling_device1/type", "pwm-fan\n")
    write("sys/class/thermal/cooling_device1/cur_state", "3\n")
    (heat := system.Throttling()).check()
    assert heat.seen is None
    write("sys/class/thermal/cooling_device0/type", "cpufreq-cpu0\n")
    write(name, calm)
    heat, seen = system.Throttling(), []
    for text in (calm, hot, calm):
        write(name, text)
        heat.check()
        seen.append(heat.seen)
    assert seen == [False, True, True]
