"""The LSLD paper's model."""

from lsld_lightning.models.lsld.model import LSLD, LSLDOptions

__all__ = ["LSLD", "LSLDOptions"]
