"""What W&B itself says of the user's login and settings. It asks no server, and never prompts."""

import os
from typing import Any


def user_settings() -> Any:
    """From W&B's settings files, where `wandb offline` and `wandb login --host` write, and then the environment."""
    import wandb

    settings = wandb.Settings()
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    return settings


def logged_in() -> bool:
    # The public wandb.login(prompt=False) would rewrite the user's settings files, and says no while a run is open.
    from wandb.errors import AuthenticationError
    from wandb.sdk.lib.wbauth import authenticate_session

    try:
        host = user_settings().base_url
        return authenticate_session(host=host, source="lsld-lightning", prompt=False, update_session=False) is not None
    except AuthenticationError:  # there is a key, and W&B says what is wrong with it when the run starts
        return True
