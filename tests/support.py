"""Running commands as users do, and composing the real configs."""

import subprocess
import sys

from hydra import compose, initialize_config_dir

from lsld_lightning import cli


def config(name, *overrides):
    """The plain config that `python -m lsld_lightning.NAME OVERRIDES` would get."""
    cli.register_experiments()
    with initialize_config_dir(str(cli.CONF), version_base="1.3"):
        return cli.plain(compose(name, [str(override) for override in overrides]))


def command_line(name, *arguments):
    return [sys.executable, "-m", f"lsld_lightning.{name}", *map(str, arguments)]


def run(name, *arguments, ok=True, **options):
    """Run a command in a new process. With ok=False it must fail, without a traceback."""
    done = subprocess.run(command_line(name, *arguments), capture_output=True, text=True, timeout=600, **options)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done
