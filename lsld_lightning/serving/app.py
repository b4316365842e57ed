"""The routes."""

import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
import pandas as pd
from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader

from lsld_lightning import limits
from lsld_lightning.errors import InputError
from lsld_lightning.files.storage import finite, guard_formulas
from lsld_lightning.serving.guards import Access, Guard
from lsld_lightning.serving.messages import FileRequest, Predictions, PredictRequest, Refusal
from lsld_lightning.serving.service import Service, TooLarge

_STATIC = Path(__file__).parent / "static"
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": meaning}
    for status, meaning in {
        401: "The token is missing or wrong.",
        413: f"Over {limits.REQUEST_BYTES // 10**6} MB, {limits.REQUEST_TEXTS:,} texts, {limits.TEXT_CHARACTERS:,} "
        f"characters in a text, {limits.REQUEST_JURY:,} rows of a jury, or {limits.REQUEST_ROWS:,} rows of answer.",
        422: "Any other fault in the request.",
        503: f"{limits.WAITING_REQUESTS} requests are waiting already.",
    }.items()
}


def build_app(service: Service, access: Access) -> FastAPI:
    # FastAPI's own pages load their scripts from other hosts.
    app = FastAPI(title="lsld-lightning", version=version("lsld-lightning"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, access=access)
    app.mount("/static", StaticFiles(directory=_STATIC))
    turn = anyio.CapacityLimiter(1)

    async def in_turn(work: Callable[[], Any]) -> Response:
        """One at a time, as a tokenizer can't be shared; and in a thread, so that the other routes still answer."""
        if turn.statistics().tasks_waiting >= limits.WAITING_REQUESTS:
            raise HTTPException(503, "Too many requests are waiting. Try again shortly.", {"Retry-After": "5"})
        return await anyio.to_thread.run_sync(lambda: JSONResponse(work()), limiter=turn)

    @app.post("/predict", response_model=Predictions, responses=_REFUSALS)
    async def predict(request: PredictRequest) -> Response:
        """How everyone, and each group, would judge each text."""
        caveats = {"caveats": said} if (said := service.checkpoint.caveats) else {}
        return await in_turn(lambda: {"predictions": _records(service.predict(request).rows), **caveats})

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers as soon as the model is loaded, however busy it is. It needs no token."""
        return {"status": "ok"}

    @app.get("/model")
    async def model() -> dict[str, Any]:
        """What the model reads and predicts: its descriptors and their groups, its segments, questions and limits."""
        return service.about()

    @app.post("/page/judge", include_in_schema=False)
    async def judge(request: PredictRequest, nearest: bool = False) -> Response:
        def work() -> dict[str, Any]:
            answer = service.predict(request, like_the_raters=True)
            near = service.nearest.to(answer.texts) if nearest and service.nearest else None
            shown = {"rows": _records(answer.rows), "notes": answer.notes, "raters": answer.raters, "nearest": near}
            return shown | {"passages": answer.passages()}

        return await in_turn(work)

    @app.post("/page/file", include_in_schema=False)
    async def file(request: FileRequest) -> Response:
        def work() -> dict[str, Any]:
            answer = service.predict_file(request)
            table = guard_formulas(answer.rows).to_csv(index=False)
            shown = {"rows": _records(answer.rows.head(10)), "notes": answer.notes}
            return shown | {"texts": len(answer.texts), "csv": table}

        return await in_turn(work)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC.parent / "templates/index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        environment = Environment(loader=PackageLoader("lsld_lightning.serving"), autoescape=True, trim_blocks=True)
        return HTMLResponse(environment.get_template("docs.html").render(api=app.openapi()))

    app.add_exception_handler(InputError, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    return app


def _records(rows: pd.DataFrame) -> Any:
    return finite(rows.astype(object).where(rows.notna(), None).to_dict("records"))


def _refused(request: Request, error: Exception) -> Response:
    return _refusal(413 if isinstance(error, TooLarge) else 422, str(error))


def _invalid(request: Request, error: Exception) -> Response:
    """The first fault, by its place in the request. FastAPI's own answer would send the whole input back."""
    assert isinstance(error, RequestValidationError)
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        return _refusal(422, f"The body is not JSON: {fault['ctx']['error']}, at character {fault['loc'][-1]}.")
    if len(fault["loc"]) == 1:
        return _refusal(422, 'The body must be a JSON object such as {"texts": ["..."]}, sent as application/json.')
    # A place also names the members of a union, which are no part of the request.
    parts = [
        part for part in fault["loc"][1:] if isinstance(part, int) or not part.startswith(("constrained-", "list["))
    ]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in parts)[1:]
    reason = (
        "There is no such field" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
    )
    return _refusal(413 if fault["type"] in ("too_long", "string_too_long") else 422, f"{place}: {reason}.")


def _refusal(status: int, detail: str) -> Response:
    return Response(
        json.dumps({"detail": detail}), status, media_type="application/json"
    )  # in ASCII, whatever it quotes
