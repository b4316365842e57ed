"""Whether W&B can be used online without a prompt."""

import os

from requests.utils import get_netrc_auth


def logged_in() -> bool:
    """Whether there are credentials where `wandb login` leaves them. Asks no server."""
    host = os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")
    return bool(os.environ.get("WANDB_API_KEY") or os.environ.get("WANDB_IDENTITY_TOKEN_FILE") or get_netrc_auth(host))
