"""What W&B itself says of the user's login and settings. It asks no server, and never prompts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from lsld_lightning.errors import InputError

DEFAULT_PROJECT = "lsld-lightning"


def user_settings() -> Any:
    """From W&B's settings files, where `wandb offline` and `wandb login --host` write, and then the environment."""
    import wandb

    settings = wandb.Settings()
    with _refusing("Mend that WANDB_ variable, or unset it."):
        settings.update_from_system_settings()
        settings.update_from_env_vars({name: value for name, value in os.environ.items() if value})
    return settings


def run_settings(defaults: dict[str, Any], chosen: dict[str, str | None], tags: Sequence[str]) -> Any:
    """What is ``chosen`` in the config comes first, then what the user told W&B, and last our ``defaults``. A run gets
    the tags of both the config and the user. The keys are those of ``wandb.Settings``.
    """
    import wandb

    own = user_settings()
    told = {key: getattr(own, key) for key in own.model_fields_set & {*defaults, *chosen}}
    settings = defaults | told | {key: value for key, value in chosen.items() if value}
    with _refusing("Change it under logger."):
        return wandb.Settings(**settings, run_tags=tuple(dict.fromkeys([*tags, *(own.run_tags or ())])))


@contextmanager
def _refusing(remedy: str) -> Iterator[None]:
    from wandb.errors import UsageError

    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"W&B refuses its setting {fault['loc'][0]}: {reason}. {remedy}") from error
    except UsageError as error:
        raise InputError(f"W&B refuses a setting: {str(error).rstrip('.')}. {remedy}") from error


def logged_in() -> bool:
    # The public wandb.login(prompt=False) would rewrite the user's settings files, and says no while a run is open.
    from wandb.errors import AuthenticationError
    from wandb.sdk.lib.wbauth import authenticate_session

    try:
        host = user_settings().base_url
        return authenticate_session(host=host, source="lsld-lightning", prompt=False, update_session=False) is not None
    except AuthenticationError:  # there is a key, and W&B says what is wrong with it when the run starts
        return True
