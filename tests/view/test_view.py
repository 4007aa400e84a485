"""The live page's server and frames, by plain HTTP."""

import signal
import socket

import numpy as np
import pytest

from harness import DEVICE, natal
from live import LiveRun, request

RAMP = """
[mesh]
cells = {cells}
boundary = "outflow"
[refine]
levels = 1
when = "x < 0.2"
[fluid]
scalars = ["dye"]
[initial]
density = "1 + x + 2 * y + 4 * z"
pressure = 1
dye = "x"
[time]
end = 1e6
[output]
snapshots = false
"""


def ramp(tmp_path, cells):
    """The arguments of a run that is at rest, and goes on."""
    (tmp_path / "ramp.toml").write_text(RAMP.format(cells=cells))
    return "run", tmp_path / "ramp.toml", "--out", tmp_path / "run"


def test_frames_and_control_need_the_token_and_the_pages_own_host_and_origin():
    with LiveRun("nbody", "--plummer", 64) as run:
        own = f"127.0.0.1:{run.port}"
        for query, headers, allowed in [
            ("", {}, False),
            ("token=" + "0" * 32, {}, False),
            (run.query, {"Host": f"example.test:{run.port}"}, False),
            (run.query, {"Host": "localhost.example.test"}, False),
            (run.query, {"Origin": "http://example.test"}, False),
            (run.query, {"Origin": "http://127.0.0.1:1"}, False),
            (run.query, {"Origin": "null"}, False),
            (run.query, {"Origin": f"http://{own}"}, True),
            (run.query, {"Host": "localhost:9", "Origin": "http://localhost:9"}, True),  # through a tunnel
        ]:
            for method, path, body in [("GET", "/", None), ("GET", "/frame", None), ("POST", "/control", "more")]:
                status = request(run.port, method, f"{path}?{query}", body, headers)[0].status
                assert status in ((200, 204) if allowed else (403,)), (method, path, query, headers)
        run.send("pause")
        assert run.frame(lambda frame: frame["paused"])["facts"]["bodies"] == "256"


def test_a_port_in_use_is_refused():
    with LiveRun("nbody", "--plummer", 8) as run:
        assert "another --port" in natal("nbody", "--view", "--port", run.port, status=2).stderr


def test_a_stalled_browser_neither_holds_nor_changes_the_run(tmp_path):
    arguments = ["nbody", "--plummer", 1000, "--softening", 0.05, "--dt", 0.01, "--end", 4, "-o"]
    natal(*arguments, tmp_path / "plain.csv", "--device", DEVICE)
    with LiveRun(*arguments, tmp_path / "viewed.csv") as run:
        sockets = [socket.create_connection(("127.0.0.1", run.port)) for _ in range(3)]
        sockets[0].sendall(f"GET /frame?{run.query} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())  # and never reads
        sockets[1].sendall(b"GET /fra")
        run.finish()
        for connection in sockets:
            connection.close()
    assert (tmp_path / "viewed.csv").read_text() == (tmp_path / "plain.csv").read_text()


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_page_changes_bodies_and_rung_and_ends_the_run(tmp_path, ranks):
    with LiveRun("nbody", "--discs", 100, "-o", tmp_path / "end.csv", ranks=ranks) as run:
        run.send("more", "more", "fewer", *["previous"] * 5)
        frame = run.frame(lambda frame: frame["facts"]["rung"] == "CPU, scalar loop")
        assert frame["facts"]["bodies"] == "200" and len(frame["array"]) == 200 * 12
        assert 0 < float(run.frame(lambda frame: float(frame["facts"]["energy error"]))["facts"]["energy error"]) < 1e-4
        run.send("pause", "reset")
        assert run.frame(lambda frame: frame["paused"] and frame["facts"]["time"] == "0")
        run.send("stop")
        run.finish()
    assert np.loadtxt(tmp_path / "end.csv", delimiter=",", skiprows=1).shape == (200, 7)


def test_an_interrupt_ends_an_endless_run_with_its_report():
    with LiveRun("nbody", "--random", 10) as run:
        run.frame()
        run.process.send_signal(signal.SIGINT)
        assert "energy error" in run.finish()


def shades(frame):
    """Each pixel's place in the range of the frame's values."""
    return np.frombuffer(frame["array"], np.uint8).reshape(frame["pixels"][::-1]) / 255


@pytest.mark.parametrize("ranks", [1, 2])
def test_frames_show_the_chosen_slice_or_projection(tmp_path, ranks):
    up, across = (np.indices((768, 768)) + 0.5) / 768
    with LiveRun(*ramp(tmp_path, [48, 16, 32]), ranks=ranks) as run:
        frame = run.frame(lambda frame: int(frame["facts"]["step"]) > 1)
        assert np.abs(shades(frame) - (across + 2 * up) / 3).max() < 0.06
        areas = [(right - left) * (top - bottom) for left, bottom, right, top in frame["outlines"]]
        assert sum(areas) == pytest.approx(1) and max(areas) == pytest.approx(4 * min(areas))
        history = {curve["name"]: curve["values"] for curve in frame["history"]}
        assert history["time"][-1] > 0 and history["mass"] == pytest.approx([4.5] * len(history["time"]))

        run.send("axis x", "mode projection")
        frame = run.frame(lambda frame: frame["choice"]["mode"] == "projection")
        assert np.abs(shades(frame) - (2 * across + 4 * up) / 6).max() < 0.04
        assert frame["colourTicks"][0][1:] == ["2", ""] and frame["across"]["name"] == "y"

        run.send("mode slice", "axis y", "field nonsense", "depth nan", "depth 1", "field dye")
        frame = run.frame(lambda frame: frame["choice"]["field"] == "dye")
        assert frame["at"] == 1 and np.abs(shades(frame) - across).max() < 0.03


def test_watching_a_mesh_changes_no_bit_of_its_run(tmp_path):
    arguments = [*ramp(tmp_path, [32, 32]), "initial.velocity=[1,0.5,0]", "time.steps=300", "--overwrite"]
    natal(*arguments, "--device", DEVICE)
    plain = (tmp_path / "run" / "history.csv").read_text()
    with LiveRun(*arguments) as run:
        assert run.frame()["dimensions"] == 2
        run.finish()
    assert (tmp_path / "run" / "history.csv").read_text() == plain
