"""Which language model to ask, and how. Keys are read from the environment, so no config holds one."""

from pydantic import Field

from lsld_lightning.options import Options


class LLMOptions(Options):
    defaults_in = "llm/deepseek"
    model: str
    api_base: str | None
    api_key_env: str | None = Field(pattern=r"^[A-Z_][A-Z0-9_]*$")
    concurrency: int = Field(ge=1)
    timeout: float = Field(gt=0)
    attempts: int = Field(ge=1)
    backoff: float = Field(ge=0)
    reasks: int = Field(ge=0)
    max_tokens: int | None = Field(ge=1)
    temperature: float | None = Field(ge=0)


DEFAULT_MODEL = LLMOptions.usual().model
