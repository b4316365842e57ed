"""The settings of a review."""

from pydantic import Field

from lsld_lightning import limits
from lsld_lightning.features.human_values import ValueOptions
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.options import Names, Options
from lsld_lightning.reviewing.result import Goal


class TextPriorOptions(Options):
    defaults_in = "review:text_prior"
    use: bool
    encoder: str
    second_encoder: str | None
    prior: str | None
    scores: Names
    landmarks: int = Field(ge=2, le=5000)


class ReviewOptions(Options):
    defaults_in = "review"
    budget: int | None = Field(ge=0, le=limits.BUDGET)
    goal: Goal
    by: Names
    seats: int = Field(ge=1)
    count_flagged: bool
    text_prior: TextPriorOptions
    human_values: ValueOptions
    llm: LLMOptions
    max_iterations: int | None = Field(ge=2)
    seed: int = Field(ge=0)
