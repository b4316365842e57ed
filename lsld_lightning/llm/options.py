"""Which language model to ask, and how. Keys are read from the environment, so no config holds one."""

from pydantic import Field

from lsld_lightning.options import Options

DEFAULT_MODEL = "deepseek/deepseek-v4-pro"


class LLMOptions(Options):
    model: str = DEFAULT_MODEL
    api_base: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    concurrency: int = Field(default=8, ge=1)
    timeout: float = Field(default=300, gt=0)
    attempts: int = Field(default=6, ge=1)
    backoff: float = Field(default=2.0, ge=0)
    reasks: int = Field(default=2, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    temperature: float | None = Field(default=None, ge=0)
