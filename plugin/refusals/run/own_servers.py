"""Keeps a probe away from servers that we did not start, because a changed call could damage their data.

Addresses are judged twice. `on_own_servers` reads them as they are written, before anything runs. A saved variable can
still turn a target into any URL, so `require_own_server` judges each request again as it is sent.
"""

import itertools
import re
from collections.abc import Collection, Sequence

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.model.calls import Step
from refusals.model.diagnostics import Finding, Location, Problem, error, warning
from refusals.run.cases import Case
from refusals.run.session import Session
from refusals.util.urls import RequestLine, is_local, origin_of

# The host can hold no variable and no login, and the port is digits or one of ours. A slash or the end must follow,
# so nothing can turn this into another host, as `localhost:${env.PORT}` or `localhost:80@example.com` could.
_LITERAL_ORIGIN = re.compile(
    r"https?://(?P<host>[a-z0-9.]+|\[[0-9:]+\])"
    rf"(?::(?:[0-9]+|\$\{{(?P<our_port>{variables.PORT.pattern})\}}))?(?:/|$)"
)
# The names under which a server that we start is reached. Another program could listen on 127.0.0.2, on the same port.
_USUAL_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_ALL_INTERFACES = "0.0.0.0"
# A request's target that starts like this is a whole URL, or may become one.
_URL_STARTS = ("http", "${env.")


def on_own_servers(catalog: CatalogModel, cases: Sequence[Case]) -> tuple[list[Case], list[Finding]]:
    """Return the cases that are safe to probe, and a finding for each executor or entry that is not.

    Each of `cases` has one executor. The findings are errors if no case is left, and warnings otherwise.
    """
    safe = []
    external: dict[str, Location] = {}
    for case in cases:
        (executor,) = case.executors
        found = _external_servers(catalog.settings.executors[executor], case)
        external |= found
        if not found:
            safe.append(case)
    findings = [_external_server(reason, where, is_error=not safe) for reason, where in external.items()]
    return safe, findings


def require_own_server(session: Session, step: Step) -> None:
    """Raise `Problem` if a step, with its variables filled in, would go to a server that is not this session's."""
    origin = origin_of(RequestLine.parse(step.request or "").target)
    # Any other target is sent as a path on the executor's own server.
    if origin and origin not in _own_origins(session):
        reason = "this example is not probed: a variable sends this step to"
        raise Problem(_external_server(reason, step.where.at("request"), is_error=True))


def _own_origins(session: Session) -> set[str]:
    """Return each way to write the origin of a server that this session has started."""
    assert session.safe_executor
    # `on_own_servers` has accepted the executor's `url`.
    url = getattr(session.safe_executor.executor, "app_url", None) or session.own_keys.get("url")
    origins = {origin_of(str(url))}
    ports = [str(port) for port in session.scope.ports.values()]
    ports += [origin.rpartition(":")[2] for origin in origins]
    for scheme, host, port in itertools.product(("http", "https"), _USUAL_HOSTS, ports):
        origins.add(f"{scheme}://{host}:{port}")
    return origins


def _external_servers(config: ExecutorConfig, case: Case) -> dict[str, Location]:
    """Return the start of a message that says what names an external server, with the place where it does."""
    steps = (*config.service_steps, *config.steps, *case.example.steps)
    saved = set(config.poll.save if config.poll else ())
    for step in steps:
        saved.update(step.save)
    if config.url is not None and not _is_own_server(config.url, saved, executor_starts_it=bool(config.start)):
        return {f'the executor "{config.name}" is not probed: it talks to': config.where.at("url")}
    found = {}
    for step in steps:
        target = RequestLine.parse(step.request or "").target
        if target.startswith(_URL_STARTS) and not _is_own_server(target, saved, executor_starts_it=False):
            found[f"{case.entry.id} is not probed: a step names"] = step.where.at("request")
    return found


def _is_own_server(url: str, saved: Collection[str], *, executor_starts_it: bool) -> bool:
    """Tell whether the URL is on this machine, and is either an executor's with `start` or on a port that we chose."""
    origin = _LITERAL_ORIGIN.match(url)
    if origin is None or not is_local(f"http://{origin['host']}"):
        return False
    # A step may save anything under a name such as `port3`.
    if origin["our_port"] in saved:
        return False
    if executor_starts_it:
        return origin["host"] in (*_USUAL_HOSTS, _ALL_INTERFACES)
    return origin["host"] in _USUAL_HOSTS and origin["our_port"] is not None


def _external_server(reason: str, where: Location, *, is_error: bool) -> Finding:
    message = f"{reason} a server that we did not start, and a changed call could damage its data"
    fix = "add an executor that starts a copy of the server, with `start` and ${port}, `app` or `command`."
    if is_error:
        return error("external_server", where, message, fix)
    return warning("external_server", where, message, fix)
