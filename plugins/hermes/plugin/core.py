"""The way to the core: one `tokenless compress --lines` child, which is replaced when it dies or hangs."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 5


class CoreError(Exception):
    """The core refused a request, or gave no answer."""


def find_command() -> list[str] | None:
    """How to start the core, unless the package is gone. This is the search of `plugins/shared/layout.ts`."""
    places = []
    for folder in (Path.home() / ".local/share/anolisa/adapters/tokenless", Path(__file__).parent):
        with suppress(OSError, ValueError, KeyError):
            link = json.loads((folder / "tokenless-link.json").read_text(encoding="utf-8"))
            places.append((Path(link["dist"]), shutil.which(link["node"])))
    # A relative entry of PATH would run a program from whichever repository the agent works in.
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    if on_path := shutil.which("tokenless", path=path):
        places.append((Path(on_path).resolve().parent, None))
    for dist, linked_node in places:
        if (dist / "runtime.cjs").is_file() and (node := linked_node or shutil.which("node", path=path)):
            return [node, str(dist / "cli.cjs"), "compress", "--lines"]
    return None


class Core:
    """Takes one request at a time. A new child remembers nothing, which is always safe."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def ask(self, operation: str, fields: dict[str, Any], **place: str | None) -> dict[str, Any]:
        attribution = {"agent_id": "hermes", **place}
        request = {"protocol_version": 2, "operation": operation, "attribution": attribution, "input": fields}
        reply = self._exchange(json.dumps(request).encode() + b"\n")
        if "error" in reply:
            raise CoreError(reply["error"]["message"])
        return dict(reply["result"])

    def _exchange(self, line: bytes) -> dict[str, Any]:
        child = self._running_child()
        assert child.stdin and child.stdout
        # Killing a hung child ends a blocked write as well as a blocked read.
        watchdog = threading.Timer(TIMEOUT_SECONDS, child.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            child.stdin.write(line)
            child.stdin.flush()
            return dict(json.loads(child.stdout.readline()))
        except BaseException as error:
            # After Ctrl-C too: the unread reply would be taken for the answer to the next request.
            self._stop()
            if isinstance(error, OSError | ValueError):
                raise CoreError("Tokenless gave no answer") from error
            raise
        finally:
            watchdog.cancel()

    def _running_child(self) -> subprocess.Popen[bytes]:
        if self._child and self._child.poll() is None:
            return self._child
        self._stop()
        command = find_command()
        if command is None:
            raise CoreError("the tokenless package is no longer installed")
        self._child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Loading certificates would double Node's start-up time.
            env={name: value for name, value in os.environ.items() if name != "NODE_EXTRA_CA_CERTS"},
            # Ctrl-C is for Hermes. The child ends when its input closes.
            start_new_session=True,
        )
        return self._child

    def _stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()
            # Leaving the block closes the pipes and reaps the child.
            with suppress(OSError), child:
                pass
