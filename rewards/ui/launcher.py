"""Start the dashboard's server."""

import os
import socket
import threading
import time
import webbrowser
from dataclasses import replace
from pathlib import Path

from rewards.core.errors import RewardError, located
from rewards.core.files import APP_ROOT
from rewards.core.models import reward_models
from rewards.core.scoring.features import check_signals
from rewards.core.spec.spec import Spec, presets
from rewards.ui import streamlit_hooks
from rewards.workspace import code_file, library, models, named
from rewards.workspace.hosting import server

FIRST_PORT = 8501


def launch(
    paths: list[str],
    read: dict[str, str],
    host: str,
    port: int | None,
    *,
    browser: bool,
    spec: str | None = None,
    code: str | None = None,
    project: str | None = None,
    download: bool = False,
) -> None:
    """Serve until interrupted, on `port` or else the first free one, and open a `browser` if asked.

    `paths` are offered in the app, and the first one opens. `read` holds the options for reading them.
    They open under `spec`, a preset or a file, or else under the functions in the file `code`, which is watched.
    Named rewards are kept in the folder `project`, which is made if need be.
    With `download`, the reward models that those read are fetched first. They run only on a button's press.
    """
    port = _free_port(host, port)
    refs = [library.ref_for(path) for path in paths]
    if project is not None:
        project = _project_folder(project)
    if spec is not None and spec not in presets():
        spec = str(Path(spec).expanduser().resolve())
    if code is not None:
        code = str(Path(code).expanduser().resolve())
    start = server.CommandLine(refs, read, spec, code, project)
    server.start_with(start)
    reward = _named_reward(spec)
    if spec is not None and reward is not None:  # its saved mapping is the default for --read
        server.start_with(replace(start, read={**reward.model.read, **read}, spec=named.project_ref(spec) or spec))
    wanted_models = models.names_in(reward)
    for ref in library.offered()[: len(set(refs))]:
        run = library.open_run(ref)  # so that a bad file is an error here, not a page
        wanted_models |= models.names_in(run.own_spec)
        if reward is not None and code is None:
            check_signals(run, reward)
    for model in sorted(wanted_models) if download else ():
        reward_models.download(model)
    reward_models.wait_for_request()
    flags = [f"--server.address={host}", f"--server.port={port}"]
    if server.is_loopback(host):
        # The app can read local files, so a web page must not reach it through a name that points here.
        flags += [f"--server.allowedHosts={name}" for name in dict.fromkeys(["localhost", "127.0.0.1", host])]
    if browser:
        reachable = "127.0.0.1" if host in ("0.0.0.0", "::") else host
        threading.Thread(target=_open_when_ready, args=(reachable, port), daemon=True).start()
    streamlit_hooks.serve(APP_ROOT / "app.py", flags)


def _project_folder(name: str) -> str:
    folder = Path(name).expanduser()
    with located(name):
        if folder.is_file():
            raise RewardError("this is a file, and --project takes a folder.", code="bad-value")
        folder.mkdir(parents=True, exist_ok=True)
    return str(folder.resolve())


def _named_reward(spec: str | None) -> Spec | None:
    """Load the code file, which the pages then find loaded, and the spec. Raises if either is bad."""
    file = code_file.named()
    save = file.latest() if file else None
    if save and save.problem:
        raise save.problem
    return None if spec is None else library.open_spec(spec, save.code if save else None)


def _free_port(host: str, wanted: int | None) -> int:
    if wanted is not None and not 0 < wanted < 65536:
        raise RewardError(f"the port must be from 1 to 65535, not {wanted}.", code="bad-value")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    candidates = range(FIRST_PORT, FIRST_PORT + 100) if wanted is None else [wanted]
    for port in candidates:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
        else:
            return port
    raise RewardError(
        f"can't listen on {host}, port {wanted or FIRST_PORT}: {cause}. Try another --port or --host.", code="bad-value"
    )


def _open_when_ready(host: str, port: int) -> None:
    for _ in range(300):
        try:
            socket.create_connection((host, port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
        else:
            webbrowser.open(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
            return
