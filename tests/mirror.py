"""A server on this machine with the public feeds' layout, and with their faults on request.

Its values are simulated. It is also every request's proxy, so that none can leave the machine.
"""

import hashlib
import re
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import gribs
import numpy as np
import pandas as pd
import pytest

from trueplume import engine

REGION = (-118.6, 33.8, -117.8, 34.3)
SITES = {
    "060371103": ("Los Angeles", 34.0666, -118.2269),
    "060371602": ("Pico Rivera", 34.0103, -118.0685),
    "060370113": ("West Los Angeles", 34.0511, -118.4564),
    "530330080": ("Seattle", 47.5682, -122.3086),  # beyond the region
}
_HEAD = (
    "AQSID,SiteName,Status,Latitude,Longitude,GMTOffset,CountryCode,StateName,ValidDate,ValidTime,"
    "DataSource,PM25_AQI,PM25_Measured,PM25,PM25_Unit,OZONE,OZONE_Unit,NO2,NO2_Unit,PM10,PM10_Unit"
)
aqm = cache(gribs.aqm)


class Request(NamedTuple):
    path: str
    range: str | None
    status: int
    sent: int


def observed(hour):
    """PM2.5 at the first site. The others have 1, 2 and 3 more."""
    return round(16 + 3 * np.sin(pd.Timestamp(hour).value / 3.6e12 / 3.7), 1)


def aqm_path(cycle, product="pm25"):
    day, hour = f"{pd.Timestamp(cycle):%Y%m%d %H}".split()
    return f"/aqm/AQMv7/CS/{day}/{hour}/aqm.t{hour}z.ave_1hr_{product}.{day}.227.grib2"


def airnow_path(hour):
    return f"/airnow/{pd.Timestamp(hour):%Y/%Y%m%d/HourlyAQObs_%Y%m%d%H}.dat"


class Mirror(ThreadingHTTPServer):
    """`faults[path]` lists what goes wrong with the next requests for it, in order."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.faults, self.log, self.strays = {}, defaultdict(list), [], []
        self.url, self.stalling = f"http://127.0.0.1:{self.server_port}", threading.Event()
        self.addresses = {name: f"{self.url}/{name}" for name in ("aqm", "airnow", "hrrr", "hms")}

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def asked(self, path):
        return [request for request in self.log if request.path == path]

    def publish_cycles(self, *cycles, product="pm25"):
        for cycle in cycles:
            self.files[aqm_path(cycle, product)] = aqm(str(cycle), product.removesuffix("_bc"))

    def publish_hours(self, first, last, extra=0):
        for hour in pd.date_range(first, last, freq="h"):
            when, value = f"{hour:%m/%d/%Y,%H:%M}", observed(hour) + extra
            rows = [
                f"{id_},{name},Active,{lat},{lon},-8,US,CA,{when},Test,60,1,{value + i:.1f},UG/M3,"
                f"{30 + i + hour.hour},PPB,,,,"
                for i, (id_, (name, lat, lon)) in enumerate(SITES.items())
            ]
            lines = ['"' + line.replace(",", '","') + '"\r\n' for line in (_HEAD, *rows)]
            self.files[airnow_path(hour)] = "".join(lines).encode()

    def publish_hrrr(self, cycle, leads):
        for lead in leads:
            messages = gribs.hrrr(cycle, lead)
            path = f"/hrrr/{pd.Timestamp(cycle):hrrr.%Y%m%d/conus/hrrr.t%Hz}.wrfsfcf{lead:02}.grib2"
            self.files[path] = b"".join(messages.values())
            self.files[f"{path}.idx"] = gribs.index(cycle, messages).encode()

    def plan(self, path, start, now, **options):
        """For PM2.5 from the 12 UTC cycles, with little patience."""
        if not (path / "trueplume.toml").exists():
            path.mkdir(exist_ok=True)
            (path / "trueplume.toml").write_text("format = 1\n[live]\npatience_seconds = 1.5\n")
        usual = {"variables": ["pm25"], "cycle_hours": [12], "addresses": self.addresses}
        return engine.live(path, REGION, start=start, now=now, **usual | options)


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        if "Chrom" not in self.headers.get("User-Agent", ""):  # a browser's own calls just end here
            self.server.strays.append(self.path)
        self._answer(400)

    def do_GET(self):
        if not self.path.startswith("/"):
            return self.do_CONNECT()
        faults, body = self.server.faults[self.path], self.server.files.get(self.path)
        fault = faults.pop(0) if faults else None
        if isinstance(fault, int) or body is None:
            return self._answer(fault or 404)
        headers = {"ETag": f'"{hashlib.md5(body).hexdigest()}"'}
        if self.headers["If-None-Match"] == headers["ETag"]:
            return self._answer(304)
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        if asked and self.headers["If-Range"] in (None, headers["ETag"]) and fault != "no ranges":
            first, last = int(asked[1]), min(int(asked[2] or len(body)), len(body) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
            return self._answer(206, body[first : last + 1], headers, fault)
        return self._answer(200, body, headers, fault)

    def _answer(self, status, body=b"", headers=None, fault=None):
        length = {"huge": 10**10}.get(fault, len(body))
        stated = {} if fault == "no length" else {"Content-Length": length}
        lines = [f"{name}: {value}\r\n" for name, value in (stated | (headers or {})).items()]
        head = f"HTTP/1.1 {status} X\r\n{''.join(lines)}\r\n".encode()
        body = body[: len(body) // 2] if fault in ("cut", "stall", "no length") else body
        self.server.log.append(Request(self.path, self.headers["Range"], status, len(body)))
        self.close_connection = bool(fault)
        slow = {"trickle": len(head), "slow head": 0}.get(fault)
        self.wfile.write((head + body)[:slow])
        for byte in b"" if slow is None else (head + body)[slow:]:
            self.wfile.write(bytes([byte]))
            time.sleep(0.05)
        if fault == "stall":
            self.server.stalling.set()
            with suppress(OSError):
                self.rfile.read(1)  # until the client hangs up


@contextmanager
def running():
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def guarded():
    """A mirror. A request for any other host, also by a child process, ends there and fails."""
    with running() as server, pytest.MonkeyPatch.context() as patch:
        for spelled in (str.lower, str.upper):
            for scheme in ("http", "https", "all"):
                patch.setenv(spelled(f"{scheme}_proxy"), server.url)
            patch.setenv(spelled("no_proxy"), server.url)
        yield server
    assert not server.strays, f"asked for another host: {server.strays}"
