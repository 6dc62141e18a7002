"""What the server was started with, and who can reach it."""

import ipaddress
import json
import os
from dataclasses import asdict, dataclass, field

OWNERS_WORKSPACE = "local"  # the one workspace of a private server
START_VARIABLE = "REWARD_DESK_START"  # a `CommandLine`, as JSON
_server_address: str | None = None


@dataclass(frozen=True)
class CommandLine:
    """What the server was started with. Nothing that a viewer does changes it."""

    refs: list[str] = field(default_factory=list)
    read: dict[str, str] = field(default_factory=dict)
    spec: str | None = None  # a reference
    code: str | None = None  # a path
    project: str | None = None  # the folder of named rewards


def start_with(command_line: CommandLine) -> None:
    """Keep the command line where every page finds it."""
    os.environ[START_VARIABLE] = json.dumps(asdict(command_line))


def started_with() -> CommandLine:
    """What the launcher left in the environment. Under a plain `streamlit run`, nothing."""
    return CommandLine(**json.loads(os.environ.get(START_VARIABLE, "{}")))


def is_loopback(host: str) -> bool:
    """Whether a server that listens on `host` can be reached only from its own machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def set_server_address(address: str | None) -> None:
    """Say where the app listens; None for every address. It holds for the whole process, on every thread."""
    global _server_address
    _server_address = address


def is_private() -> bool:
    """Whether only this machine can reach the app. If others can, they may not browse its disk.

    Until `set_server_address` has said otherwise, the app is taken to be shared.
    """
    return _server_address is not None and is_loopback(_server_address)
