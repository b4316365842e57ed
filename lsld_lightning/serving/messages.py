"""What callers send and get. These classes are also the OpenAPI description."""

from typing import Annotated, Any, Literal

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, StrictStr, model_validator

from lsld_lightning import limits

Text = Annotated[StrictStr, Field(max_length=limits.TEXT_CHARACTERS)]
Name = Annotated[StrictStr, Field(max_length=1000)]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Item(_Message):
    """A text with more than its words. A plain string stands for one that has only `text`."""

    item_id: Name | int | None = Field(default=None, description="Default: its place in `texts`, from 0.")
    text: Text | None = Field(
        default=None, description="One message, whatever line breaks it has. Send a conversation as `segments`."
    )
    segments: list[Text] | None = Field(
        default=None, description="In place of `text`: each part, as `GET /model` names them."
    )
    safe: list[Text] = Field(
        default=[], max_length=2, description="For a model that reads values: those who find it safe."
    )
    unsafe: list[Text] = Field(default=[], max_length=2, description="The same for those who find it unsafe.")
    scores: dict[Name, float] = Field(
        default={}, description="For a model that reads judges' scores: each one's, by name."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_string(cls, given: Any) -> Any:
        if not isinstance(given, str | dict):
            raise ValueError("it should be a string, or an object with `text`")
        return {"text": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_one_form(self) -> "Item":
        if (self.text is None) == (self.segments is None):
            raise ValueError("give either `text` or `segments`")
        return self


class Audience(_Message):
    by: Name | Annotated[list[Name], Field(max_length=10)] | None = Field(
        default=None,
        description="A descriptor, an intersection such as `gender+race`, or several. Adds a row for each group.",
    )
    population: list[dict[Name, Name | float | None]] | None = Field(
        default=None,
        min_length=1,
        max_length=limits.REQUEST_JURY,
        description="A jury: an object for each member, with each descriptor (null if unknown) and optionally "
        "`weight`. Default: the training raters.",
    )
    seats: int | None = Field(default=None, ge=1, le=1_000_000, description="How many raters the interval is for.")
    missing_values: Literal["error", "text"] | None = Field(
        default=None,
        description="`text` lets a model that reads values take the text in their place, which is less accurate.",
    )


class PredictRequest(Audience):
    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["What a waste of time."], "by": None}]})

    texts: list[Item] = Field(
        min_length=1, max_length=limits.REQUEST_TEXTS, description="Each is a string, or an object as under Item."
    )

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        """With the plain strings that ``Item`` also takes."""
        described = handler(schema)
        texts = handler.resolve_ref_schema(described)["properties"]["texts"]
        texts["items"] = {"anyOf": [{"type": "string"}, texts["items"]]}
        return described


class FileRequest(Audience):
    name: Name
    content: Base64Bytes


class Predictions(BaseModel):
    predictions: list[dict[str, Any]] = Field(
        description="The rows of predictions.csv: item_id, group, rate, low, high, majority, threshold, seen and "
        "unfamiliar. A model of a scale or classes adds each answer's share and its interval. With several "
        "questions, each text has rows for each, which `question` names. The last fields are truncated, "
        "passage_start and passage_end (the code points of the text, or of its last segment, that drove the "
        "prediction), and unfamiliar_because."
    )
    caveats: dict[str, str] = Field(
        default={},
        description="By question, why its rate is not what everyone would say: it had too few positives to learn, was "
        "asked only after another's answer, or was never answered by some group. Absent if there is none.",
    )


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and the remedy.")
