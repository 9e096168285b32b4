"""Read what this device says of itself."""

import os
import platform
import re
import shutil
import subprocess
from importlib.metadata import distributions
from pathlib import Path

import psutil

from edge_runtime.parallel import core_count

ROOT = Path("/")  # Where /proc and /sys are looked for.
# The instruction sets that bear on the speed of int8 models, as Linux names them.
FEATURES = ("avx2", "avx512_vnni", "avx_vnni", "amx_int8", "neon", "asimd", "asimddp", "i8mm")
RUNTIMES = ("ai-edge-litert", "tflite-runtime")
# A Raspberry Pi's present flags: too low a voltage, a capped clock, throttled, or at the soft temperature limit.
PI_THROTTLED = 0b1111


def describe_device() -> str:
    """Name the processor, its cores and memory, and the software, on one line."""
    info = _read(ROOT / "proc/cpuinfo")
    names = re.findall(r"(?m)^Model\s*: (.*)", info) or re.findall(r"(?m)^model name\s*: (.*)", info)
    name = names[0] if names else _read(ROOT / "proc/device-tree/model").strip("\0") or platform.processor()
    features = [each for each in FEATURES if each in info.split()]
    runtimes = (f"{found.name} {found.version}" for runtime in RUNTIMES for found in distributions(name=runtime))
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{name or 'unknown processor'} ({', '.join([platform.machine(), *features])}), {core_count()} cores,"
        f" {memory:.1f} GB, {platform.system()}, Python {platform.python_version()}, {next(runtimes, 'TFLite')}"
    )


def peak_megabytes() -> int | None:
    """Return this process's peak memory, on Linux. Unlike `getrusage`, this does not count what its parent held."""
    found = re.search(r"VmHWM:\s*(\d+) kB", _read(Path("/proc/self/status")))
    return round(int(found[1]) * 1024 / 1e6) if found else None


class Throttling:
    """Watches for a processor that slows down, from heat or a weak supply. `seen` is None if nothing is reported."""

    def __init__(self) -> None:
        self.seen: bool | None = None
        self._events = _throttle_events()

    def check(self) -> None:
        """Look once. When throttling has been seen, `seen` stays true."""
        signs = [count > self._events.get(core, count) for core, count in _throttle_events().items()]
        for cooler in ROOT.glob("sys/class/thermal/cooling_device*"):
            if "cpufreq" in _read(cooler / "type"):
                signs.append(int(_read(cooler / "cur_state") or 0) > 0)
        if flags := _pi_flags():
            signs.append(bool(int(flags, 16) & PI_THROTTLED))
        if signs:
            self.seen = bool(self.seen) or any(signs)


def _throttle_events() -> dict[Path, int]:
    """Return how often each x86 core has been throttled since the machine started."""
    files = ROOT.glob("sys/devices/system/cpu/cpu*/thermal_throttle/*_throttle_count")
    return {file: int(_read(file) or 0) for file in files}


def _pi_flags() -> str:
    """Return a Raspberry Pi's throttling flags in hexadecimal, or no text on any other device."""
    if flags := _read(ROOT / "sys/devices/platform/soc/soc:firmware/get_throttled"):
        return flags
    if not shutil.which("vcgencmd"):
        return ""
    answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True).stdout
    return "".join(re.findall(r"throttled=(0x[0-9a-f]+)", answer))


def _read(file: Path) -> str:
    return file.read_text(errors="replace").strip() if os.access(file, os.R_OK) else ""
