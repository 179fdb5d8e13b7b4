import subprocess

import pytest

import install


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (("Darwin", "x86_64", "15.1"), "Intel"),
        (("Darwin", "arm64", "13.6"), "macOS 14"),
        (("Darwin", "arm64", "26.0"), ""),
    ],
)
def test_a_mac_without_wheels_is_told_so(machine, cause):
    assert cause in install.obstacle(*machine)
    assert bool(install.obstacle(*machine)) == bool(cause)


def test_no_environment_is_made_without_a_fitting_python(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "VERSIONS", ("3.99",))
    with pytest.raises(SystemExit, match=r"needs Python 3\.99"):
        install.install(tmp_path / ".venv", "")
    assert not (tmp_path / ".venv").exists()


def test_linux_without_a_card_takes_no_cuda_and_a_failure_leaves_nothing(tmp_path, monkeypatch):
    asked, run = [], subprocess.run

    def without_network(command, **options):
        if "pip" not in command:
            return run([*command, "--without-pip"] if "venv" in command else command, **options)
        asked.append(command)
        return subprocess.CompletedProcess(command, 1)

    monkeypatch.setattr(subprocess, "run", without_network)
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setattr("shutil.which", lambda _: None)
    monkeypatch.delenv("CUDA", raising=False)
    with pytest.raises(SystemExit, match="CUDA=1"):
        install.install(tmp_path / ".venv", "")
    assert [any(part.endswith("+cpu") for part in command) for command in asked] == [True, True]
    assert not (tmp_path / ".venv").exists()
