"""A run with a live page, and the two ways to look at it: plain HTTP, and headless Chromium."""

import base64
import contextlib
import http.client
import io
import json
import os
import re
import shutil
import subprocess
import time
from urllib.parse import urlsplit

import numpy as np
import pytest

from harness import DEVICE, NATAL, launcher


def eventually(question, seconds=60):
    """The first true answer to `question`."""
    deadline = time.monotonic() + seconds
    while not (answer := question()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return answer


def request(port, method, path, body=None, headers=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response, response.read()


class LiveRun(contextlib.AbstractContextManager):
    """`natal ARGUMENTS --view`, or another `program` that serves the page."""

    def __init__(self, *arguments, ranks=1, program=None):
        command = [program] if program else [*launcher(ranks), NATAL, *arguments, "--view", "--device", DEVICE]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(
            map(str, command), text=True, env={**os.environ, "OMP_NUM_THREADS": "1"}, **pipes
        )
        self.url = next(line.split()[-1] for line in self.process.stderr if line.startswith("live view"))
        self.port, self.query = urlsplit(self.url).port, urlsplit(self.url).query
        self.frames_seen = 0

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def send(self, *commands):
        for command in commands:
            assert request(self.port, "POST", f"/control?{self.query}", command)[0].status == 204

    def frame(self, wanted=lambda frame: True):
        """The next frame that is `wanted`: its header, with its facts as a dictionary and its bytes as "array"."""

        def fetch():
            response, data = request(self.port, "GET", f"/frame?{self.query}&after={self.frames_seen}")
            if response.status == 204:
                return None
            self.frames_seen = response.getheader("Frame-Number")
            end = 4 + int.from_bytes(data[:4], "little")
            frame = json.loads(data[4:end])
            frame |= {"facts": dict(frame["facts"]), "array": data[end:]}
            return frame if wanted(frame) else None

        return eventually(fetch)

    def finish(self):
        """Waits for the run to end well, and returns what it printed."""
        output, errors = self.process.communicate(timeout=60)
        assert self.process.returncode == 0, errors
        return output


class Browser(contextlib.AbstractContextManager):
    """As much of the WebDriver protocol as the tests need. The browser can reach 127.0.0.1 alone."""

    def __init__(self):
        if not shutil.which("chromedriver"):
            pytest.skip("no Chromium")
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        self.port = next(
            int(found[1]) for line in self.driver.stdout if (found := re.search(r"successfully on port (\d+)", line))
        )
        flags = "headless no-sandbox disable-dev-shm-usage window-size=1200,860 no-proxy-server"
        flags += " use-angle=swiftshader enable-unsafe-swiftshader"
        flags += " disable-accelerated-2d-canvas disable-gpu-compositing"  # emulating a GPU for these is slow
        arguments = [*flags.split(), "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        wishes = {"goog:chromeOptions": {"args": arguments}, "goog:loggingPrefs": {"browser": "SEVERE"}}
        self.session = "/session"
        self.session += "/" + self.call("", {"capabilities": {"alwaysMatch": wishes}})["sessionId"]

    def __exit__(self, *_):
        self.call("", method="DELETE")
        self.driver.terminate()
        self.driver.communicate()

    def call(self, path, body=None, method="POST"):
        response, data = request(self.port, method, self.session + path, None if body is None else json.dumps(body))
        assert response.status == 200, data
        return json.loads(data)["value"]

    def open(self, url):
        self.errors()
        self.call("/url", {"url": url})
        eventually(self.facts)

    def errors(self):
        return [entry["message"] for entry in self.call("/se/log", {"type": "browser"})]

    def evaluate(self, expression):
        return self.call("/execute/sync", {"script": f"return {expression}", "args": []})

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).textContent")

    def facts(self):
        return dict(
            self.evaluate("[...document.querySelectorAll('dt')].map(n => [n.textContent, n.nextSibling.textContent])")
        )

    def act(self, kind, *actions):
        self.call("/actions", {"actions": [{"type": kind, "id": kind, "actions": actions}]})

    def press(self, key):
        key = {"up": "\ue013", "down": "\ue015", "left": "\ue012", "right": "\ue014"}.get(key, key)
        self.act("key", {"type": "keyDown", "value": key}, {"type": "keyUp", "value": key})

    def click(self, xpath):
        (element,) = self.call("/element", {"using": "xpath", "value": xpath}).values()
        self.call(f"/element/{element}/click", {})

    def picture(self):
        """A screenshot of the canvas. NATAL_SCREENSHOTS names a folder that keeps the whole page's."""
        from PIL import Image

        page = Image.open(io.BytesIO(base64.b64decode(self.call("/screenshot", method="GET")))).convert("RGB")
        if folder := os.environ.get("NATAL_SCREENSHOTS"):
            page.save(f"{folder}/{time.time_ns()}.png")
        return np.asarray(page).astype(int)[:, : self.evaluate("document.querySelector('canvas').clientWidth")]
