"""Explains proxy and certificate settings in the environment that an HTTP client cannot use."""

import contextlib
import os
from collections.abc import Iterator

_PROXY_VARIABLES = ("ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE")


class BadNetworkSetting(Exception):
    """The environment has a setting that cannot be used. `fix` tells the user what to do."""

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix


@contextlib.contextmanager
def reading_network_settings() -> Iterator[None]:
    """Wrap the creation of an HTTP client, which reads the environment. Raises `BadNetworkSetting`."""
    try:
        yield
    except ImportError:
        message = f"{_those_set(_PROXY_VARIABLES)} names a SOCKS proxy, and the package socksio is not installed"
        raise BadNetworkSetting(message, "run `pip install socksio`, or unset the variable.") from None
    except OSError as failure:
        message = f"the file in {_those_set(_CERTIFICATE_VARIABLES)} cannot be used: {failure.strerror}"
        raise BadNetworkSetting(message, "correct the variable's path, or unset it.") from None
    except Exception:
        # The client's own words may quote the proxy's password.
        message = f"{_those_set(_PROXY_VARIABLES)} is not a valid proxy setting"
        fix = "write a proxy as http://host:port, and NO_PROXY as host names with commas between them."
        raise BadNetworkSetting(message, fix) from None


def _those_set(names: tuple[str, ...]) -> str:
    found = [name for name, value in os.environ.items() if value and name.upper() in names]
    return " or ".join(sorted(found)) or "the system's configuration"
