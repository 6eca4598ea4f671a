"""The REST API of a Ray cluster's dashboard.

Ray's job client is not used: it has no timeouts, and lets RAY_ADDRESS override its argument.
"""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from distbn.errors import DistbnError, InputError

_CONNECT_TIMEOUT_SECONDS = 3.0
_READ_TIMEOUT_SECONDS = 5.0
_TRANSFER_TIMEOUT_SECONDS = 120.0
_TOKEN_SOURCES = "RAY_AUTH_TOKEN, the file that RAY_AUTH_TOKEN_PATH names, or ~/.ray/auth_token"


class ClusterUnreachableError(DistbnError):
    """A request to the dashboard failed, possibly transiently."""


class DashboardClient:
    """`address` defaults to RAY_API_SERVER_ADDRESS, then to RAY_ADDRESS."""

    def __init__(self, address: str | None) -> None:
        self.address = _resolve_dashboard_url(address)
        self._token = _read_token()

    def validate_connection(self) -> None:
        """Raise unless a Ray dashboard responds and accepts the token."""
        if "ray_version" not in self.fetch_json("/api/version"):
            raise self._create_not_dashboard_error()

    def fetch_json(self, path: str, **query: Any) -> dict[str, Any]:
        """Return the JSON object at `path`, or an empty dictionary on status 404."""
        response = self.send_request("GET", path, params=query)
        try:
            return dict(response.json()) if response.ok else {}
        except ValueError, TypeError:
            raise self._create_not_dashboard_error() from None

    def send_request(
        self, method: str, path: str, is_transfer: bool = False, **body: Any
    ) -> requests.Response:
        """Return a response with status 200 or 404. `is_transfer` selects the longer timeout."""
        timeout = (
            _TRANSFER_TIMEOUT_SECONDS
            if is_transfer
            else (_CONNECT_TIMEOUT_SECONDS, _READ_TIMEOUT_SECONDS)
        )
        url = self.address + path
        try:
            response = requests.request(
                method,
                url,
                auth=self._add_authorization,
                timeout=timeout,
                allow_redirects=False,
                **body,
            )
        except requests.RequestException as error:
            raise ClusterUnreachableError(
                f"No Ray cluster responds at {self.address} ({type(error).__name__}). Check the "
                "address of its dashboard, usually on port 8265, and any tunnel to it."
            ) from None
        if response.status_code in (401, 403):
            raise self._create_authentication_error()
        if response.status_code not in (200, 404):
            cause = self.redact_token(response.text).strip().rpartition("\n")[2][:300]
            raise ClusterUnreachableError(
                f"{self.address} responded with status {response.status_code}: {cause}"
            )
        return response

    def redact_token(self, text: str) -> str:
        return text.replace(self._token, "<token>") if self._token else text

    def _add_authorization(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _create_authentication_error(self) -> InputError:
        if not self._token:
            return InputError(f"{self.address} requires a token. Put it in {_TOKEN_SOURCES}.")
        return InputError(
            f"{self.address} rejected the token. Put the cluster's token in {_TOKEN_SOURCES}; "
            "for a cluster without authentication, set RAY_AUTH_MODE=disabled."
        )

    def _create_not_dashboard_error(self) -> InputError:
        return InputError(
            f"{self.address} is not a Ray dashboard. Use the dashboard's URL, usually on port 8265."
        )


def _resolve_dashboard_url(address: str | None) -> str:
    address = address or os.environ.get("RAY_API_SERVER_ADDRESS") or os.environ.get("RAY_ADDRESS")
    remedy = "Set --address to the URL of the cluster's dashboard, such as http://head:8265."
    if not address:
        raise InputError(f"No cluster address is set. {remedy}")
    if re.search(r"[@?#]", address):
        # The message omits the address, which may contain a secret.
        raise InputError(f"The address must contain no password or query. {remedy}")
    url = (address if "://" in address else f"http://{address}").rstrip("/")
    try:
        parts = urlsplit(url)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and (parts.port or url == address.rstrip("/"))
        ):
            return url
    except ValueError:
        pass
    raise InputError(f"{address!r} is not a dashboard URL. {remedy}")


def _read_token() -> str:
    """Read the token from the same sources as Ray, in the same order."""
    if os.environ.get("RAY_AUTH_MODE", "").lower() == "disabled":
        return ""
    token = os.environ.get("RAY_AUTH_TOKEN", "").strip()
    configured_path = os.environ.get("RAY_AUTH_TOKEN_PATH")
    path = Path(configured_path or "~/.ray/auth_token").expanduser()
    if not token and (configured_path or path.exists()):
        try:
            token = path.read_text("latin-1").strip()
        except OSError as error:
            raise InputError(f"{path}: the token cannot be read ({error.strerror}).") from None
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(
            f"The token must be printable ASCII without spaces. Check {_TOKEN_SOURCES}."
        )
    return token
