"""Installs Quoth into .venv, on any Python from 3.8 on. `make` runs it; on Windows, run `py install.py`.

Its one argument names extras, as in `dev`. With CUDA=1 in the environment, Linux gets torch for NVIDIA cards even
where it finds none.
"""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
VERSIONS = ("3.13", "3.12", "3.11", "3.14")  # that the pinned torch and onnxruntime have wheels for
_OLDEST_MACOS = 14
_CPU_TORCH = "https://download.pytorch.org/whl/cpu"
_PRINT_VERSION = "import sys; print(*sys.version_info[:2], sep='.')"


def obstacle(system: str, machine: str, macos: str) -> str:
    """Why this machine cannot run Quoth, or nothing."""
    if system == "Darwin" and machine != "arm64":
        return "torch and onnxruntime have no builds for Intel Macs. On Apple silicon, use a Python made for arm64."
    if system == "Darwin" and int(macos.partition(".")[0]) < _OLDEST_MACOS:
        return f"torch and onnxruntime need macOS {_OLDEST_MACOS} or later, and this is {macos}. Upgrade macOS."
    return ""


def fits(python: list[str]) -> bool:
    try:
        return (
            subprocess.run([*python, "-c", _PRINT_VERSION], capture_output=True, text=True).stdout.strip() in VERSIONS
        )
    except OSError:
        return False


def fitting_python() -> list[str]:
    named = ([f"python{version}"] for version in VERSIONS)
    launched = (["py", f"-{version}"] for version in VERSIONS)
    if python := next(filter(fits, [[sys.executable], *named, *launched]), None):
        return python
    sys.exit(f"Quoth needs Python {min(VERSIONS)} to {max(VERSIONS)}, and none was found. Install one, and try again.")


def install_cpu_torch(pip: list[str]) -> None:
    """The usual torch for Linux brings several gigabytes of CUDA."""
    pins = (PROJECT / "constraints.txt").read_text(encoding="utf-8").split()
    wanted = [*pip, "--no-deps", next(pin for pin in pins if pin.startswith("torch==")) + "+cpu"]
    is_at_hand = not subprocess.run(wanted, capture_output=True).returncode
    if not is_at_hand and subprocess.run([*wanted, "--index-url", _CPU_TORCH]).returncode:
        sys.exit(f"torch cannot be had from {_CPU_TORCH}. Check the network, or set CUDA=1 for the larger, usual one.")


def install(environment: Path, extras: str) -> None:
    if cause := obstacle(platform.system(), platform.machine(), platform.mac_ver()[0]):
        sys.exit(f"Quoth cannot be installed here: {cause}")
    python = [str(environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))]
    pip, is_new = [*python, "-m", "pip", "install"], not fits(python)
    maker = fitting_python() if is_new else []
    try:
        if is_new:
            subprocess.run([*maker, "-m", "venv", "--clear", str(environment)], check=True)
            if platform.system() == "Linux" and not shutil.which("nvidia-smi") and os.environ.get("CUDA") != "1":
                install_cpu_torch(pip)
        subprocess.run(
            [*pip, "-c", "constraints.txt", "-e", f".[{extras}]" if extras else "."], cwd=PROJECT, check=True
        )
    except BaseException as error:
        if is_new:
            shutil.rmtree(environment, ignore_errors=True)
        if isinstance(error, subprocess.CalledProcessError):
            sys.exit("Quoth was not installed. The lines above say why.")
        raise


if __name__ == "__main__":
    install(PROJECT / ".venv", "".join(sys.argv[1:2]))
