"""Running commands as users do."""

import subprocess
import sys


def command_line(name, *arguments):
    return [sys.executable, "-m", f"lsld_lightning.{name}", *map(str, arguments)]


def run(name, *arguments, ok=True, **options):
    """Run a command in a new process. With ok=False it must fail, without a traceback."""
    done = subprocess.run(command_line(name, *arguments), capture_output=True, text=True, timeout=600, **options)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done
