"""The config files that come with the package, read without Hydra."""

from pathlib import Path
from typing import Any, cast

from omegaconf import OmegaConf

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent  # a wheel holds conf/ inside the package
CONF = _ROOT / "conf"
EXPERIMENTS = _ROOT / "experiments"


def preset(group: str, name: str) -> dict[str, Any]:
    """conf/GROUP/NAME.yaml, merged over the files that it extends; empty if there is no such file."""
    path = CONF / group / f"{name}.yaml"
    if not path.is_file():
        return {}
    own = cast(dict[str, Any], OmegaConf.to_container(OmegaConf.load(path)))
    parents = [preset(group, parent) for parent in own.pop("defaults", []) if parent != "_self_"]
    merged = cast(dict[str, Any], OmegaConf.to_container(OmegaConf.merge(*parents, own)))
    return {key: value for key, value in merged.items() if value != "???"}
