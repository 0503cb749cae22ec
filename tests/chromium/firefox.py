"""Runs JavaScript programs in headless Firefox, just as engine.py does in Chromium.

Firefox is driven through Marionette, its own protocol. Its proxy is the server that hands out the
page, which refuses everything else, so it reaches nothing beyond this machine.
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .engine import Engine

START_LIMIT_S = 120
BATCH_LIMIT_MS = 600_000
NEXT = "window.batch.next().then(arguments[0], (error) => arguments[0]({ error: `${error}` }))"


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/":
            self.send_error(403)
            return
        script = Path(__file__).with_name("page.js").read_text(encoding="utf-8")
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f"<!doctype html><script>{script}</script><body>".encode())

    def log_message(self, *_):
        pass


def _preferences(port):
    preferences = {"marionette.port": 0, "network.proxy.type": 1, "network.trr.mode": 5}
    for scheme in ("http", "ssl"):
        preferences[f"network.proxy.{scheme}"] = "127.0.0.1"
        preferences[f"network.proxy.{scheme}_port"] = port
    preferences["network.proxy.failover_direct"] = False
    preferences["network.proxy.allow_bypass"] = False
    preferences["network.dns.disabled"] = True
    preferences["network.captive-portal-service.enabled"] = False
    preferences["network.connectivity-service.enabled"] = False
    return "".join(
        f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()
    )


class Firefox(Engine):
    """One browser with one blank page; use it as a context manager."""

    name, host = "Firefox", "firefox"

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Page)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        profile = Path(self._profile.name)
        (profile / "user.js").write_text(_preferences(self._server.server_port))
        self._process = subprocess.Popen(
            [find_firefox(), "--headless", "--marionette", "--no-remote", "--profile", profile],
            env={"PATH": os.environ["PATH"], "HOME": str(profile)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._socket = None
        try:
            self._open_page(profile / "MarionetteActivePort")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._socket:
            self._replies.close()
            self._socket.close()
        self._process.terminate()
        self._process.wait()
        self._server.shutdown()
        self._server.server_close()
        self._profile.cleanup()

    def _open_page(self, port_file):
        deadline = time.monotonic() + START_LIMIT_S
        while not (port_file.exists() and port_file.read_text()):
            if time.monotonic() > deadline or self._process.poll() is not None:
                raise RuntimeError("Firefox did not start")
            time.sleep(0.1)
        self._socket = socket.create_connection(("127.0.0.1", int(port_file.read_text())))
        self._replies = self._socket.makefile("rb")
        self._receive()
        session = self._ask("NewSession", timeouts={"script": BATCH_LIMIT_MS})
        self.version = session["capabilities"]["browserVersion"]
        self._ask("Navigate", url=f"http://127.0.0.1:{self._server.server_port}/")

    def _receive(self):
        length = b""
        while (byte := self._replies.read(1)) not in (b":", b""):
            length += byte
        return json.loads(self._replies.read(int(length)))

    def _ask(self, command, **parameters):
        request = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._socket.sendall(b"%d:%s" % (len(request), request))
        _, _, error, result = self._receive()
        if error:
            raise RuntimeError(error["message"])
        return result

    def _begin(self, sources, options):
        script = "window.batch = runPrograms(...arguments);"
        self._ask("ExecuteScript", script=script, args=[sources, options])

    def _resume(self):
        progress = self._ask("ExecuteAsyncScript", script=NEXT, args=[])["value"]
        if "error" in progress:
            raise RuntimeError(progress["error"])
        return progress

    def _click(self, x, y):
        actions = [{"type": "pointerMove", "x": x, "y": y}]
        actions += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._ask(
            "PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}]
        )
