"""Installed outside the checkout, as a user has it."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.dsh import Dsh
from tests.support.helpers import PROJECT
from tests.support.model import call

pytestmark = pytest.mark.host


def check(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, encoding="utf-8", check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path):
    """The `vaultmem` program of a new environment, which borrows only the dependencies from this one."""
    if request.param == "git" and not (PROJECT / ".git").exists():
        pytest.skip("not a git checkout")
    source = PROJECT if request.param == "wheel" else f"git+{PROJECT.as_uri()}"
    offline = ["--no-deps", "--no-index", "--quiet"]
    check(sys.executable, "-m", "pip", "wheel", *offline, "--no-build-isolation", "-w", tmp_path, source)
    environment = tmp_path / "environment"
    venv.create(environment)
    paths = sysconfig.get_paths("venv", vars={"base": environment, "platbase": environment})
    python = Path(paths["scripts"], Path(sys.executable).name)
    check(sys.executable, "-m", "pip", "--python", python, "install", *offline, *tmp_path.glob("*.whl"))
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    return Path(paths["scripts"], "vaultmem")


def test_from_installing_to_remembering(installed, tmp_path, runtime_home):
    def vaultmem(*arguments):
        return check(installed, *arguments, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "utf-8"})

    vaultmem("--vault", tmp_path / "notes", "init", "--lang", "zh")
    vaultmem("dsh", "install", "--profile", "sdk")
    dsh = Dsh(tmp_path, runtime_home).start()
    try:
        dsh.say("a", "我只喝乌龙茶", call("vault_remember", text="用户只喝乌龙茶", kind="preference"))
        dsh.say("b", "hello")
        assert str(tmp_path / "environment") in dsh.engines()[0].cmdline()[0]
    finally:
        dsh.close()

    assert "用户只喝乌龙茶" in dsh.model.turns[-1].system
    assert {hit["id"] for hit in json.loads(vaultmem("search", "乌龙", "--json"))} == {"M-001", "S-001.1"}
