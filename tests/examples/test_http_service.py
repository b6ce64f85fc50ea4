"""Starts the HTTP service on free loopback ports, and talks to it: test_http_service.py PROGRAM [TEST...]

EX_SHUTDOWN_RUNS is how often the shutdown with slow clients is tried.
"""

import contextlib
import http.client
import os
import re
import signal
import socket
import sqlite3
import ssl
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LARGE_PRIME = 18446744073709551557


def setUpModule():
    global FOLDER, TLS
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    FOLDER = Path(folder.name)
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", "key", "-out", "cert"], cwd=FOLDER, check=True, capture_output=True)
    TLS = ssl.create_default_context(cafile=FOLDER / "cert")


def wait_until(holds):
    give_up = time.monotonic() + 60
    while not holds():
        if time.monotonic() > give_up:
            raise AssertionError("something that had to happen did not")
        time.sleep(0.002)


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


class Service(contextlib.ExitStack):
    def __init__(self, *options):
        super().__init__()
        self.log_file = FOLDER / "log"
        command = [PROGRAM, "--certificate", FOLDER / "cert", "--key", FOLDER / "key", *map(str, options)]
        with self.log_file.open("w") as output:
            self.process = self.enter_context(subprocess.Popen(command, stdout=output))
        self.callback(self.process.kill)
        wait_until(lambda: "ready\n" in self.log())
        self.port, self.tls_port = map(int, re.findall(r"://127\.0\.0\.1:(\d+)", self.log()))

    def log(self):
        return self.log_file.read_text()

    def connect(self, sent=b"", is_tls=False):
        connection = socket.create_connection(("127.0.0.1", self.tls_port if is_tls else self.port), timeout=60)
        if is_tls:
            connection = TLS.wrap_socket(connection, server_hostname="127.0.0.1")
        connection.sendall(sent)
        return self.enter_context(connection)

    def get(self, path, is_tls=False, method="GET", body=None):
        client = http.client.HTTPConnection("127.0.0.1")
        with contextlib.closing(client):
            client.sock = self.connect(is_tls=is_tls)
            client.request(method, path, body)
            reply = client.getresponse()
            self.last_headers = reply.headers
            return reply.status, reply.read().decode()

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (\S+)$", self.get("/metrics")[1], re.MULTILINE)
        return float(found[1]) if found else 0

    def stop(self):
        """The log, once it has exited cleanly."""
        self.process.send_signal(signal.SIGTERM)
        status = self.process.wait(60)
        if status != 0 or not self.log().endswith("shut down\n"):
            raise AssertionError(f"status {status}: {self.log()}")
        return self.log()


def get_of(path):
    return f"GET {path} HTTP/1.1\r\nHost: test\r\n\r\n".encode()


class HttpService(unittest.TestCase):
    def test_requests_and_replies(self):
        with Service() as service:
            for is_tls in False, True:
                for path, expected in (
                    ("/factors/12?x=1", (200, "12: 2 2 3\n")),
                    ("/factors/0", (200, "0:\n")),
                    ("/factors/1000006000009", (200, "1000006000009: 1000003 1000003\n")),
                    ("/factors/18446744073709551616", (400, "expected a whole number below 2^64\n")),
                    ("/words/s%65nder", (200, "a description of work\n")),
                    ("/words/x'%20OR%20'1'='1", (404, "Not Found\n")),
                    ("/words/sender%00", (404, "Not Found\n")),
                    ("/words/%6", (400, "Bad Request\n")),
                    ("/words/%-1", (400, "Bad Request\n")),
                    ("/", (404, "Not Found\n")),
                ):
                    self.assertEqual(service.get(path, is_tls), expected, path)
                self.assertEqual(service.get("/health", is_tls, "HEAD"), (200, ""))
                self.assertEqual(service.get("/health", is_tls, "POST", "text")[0], 405)
            service.stop()

    def test_limits_and_malformed_requests(self):
        with Service() as service:
            for is_tls in False, True:
                for sent, status in (
                    (get_of("/" + "a" * 9000), 431),
                    (b"POST / HTTP/1.1\r\nContent-Length: 65537\r\n\r\n" + b"a" * 65537, 413),
                    (b"\x00\x01\r\n\r\n", 400),
                ):
                    self.assertIn(b" %d " % status, read_all(service.connect(sent, is_tls)).partition(b"\r")[0])
            service.stop()

    def test_each_request_is_logged_once_under_its_id_as_text(self):
        with Service() as service:
            ids = []
            for _ in range(6):
                service.get("/health")
                ids.append(service.last_headers["X-Request-Id"])
            read_all(service.connect(b'GET /"\xff\\%0a HTTP/1.0\r\n\r\n'))
            log = service.stop()
            self.assertEqual(re.findall(r'^id=(\d+) "GET /health" 200$', log, re.MULTILINE), ids)
            self.assertEqual(len(set(ids)), 6)
            self.assertIn(r'"GET /\x22\xff\x5c%0a" 404', log)

    def test_the_deadline_ends_a_computation_and_a_query(self):
        with contextlib.closing(sqlite3.connect(FOLDER / "endless")) as database:
            database.execute("""CREATE VIEW words(word, meaning) AS
                WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, i FROM n""")
        with Service("--deadline", 50, "--database", FOLDER / "endless") as service:
            self.assertEqual(service.get(f"/factors/{LARGE_PRIME}")[0], 504)
            self.assertEqual(service.get("/words/none")[0], 504)
            self.assertEqual(service.metric("database_idle_connections"), 8)
            self.assertEqual(service.metric('http_requests_total{code="504"}'), 2)
            service.stop()

    def test_a_failure_is_logged_under_the_id_of_its_request(self):
        with contextlib.closing(sqlite3.connect(FOLDER / "words")) as database:
            database.executescript("CREATE TABLE words(word, meaning); INSERT INTO words VALUES ('é', NULL)")
            with Service("--database", FOLDER / "words") as service:
                self.assertEqual(service.get("/words/%C3%A9"), (200, "\n"))
                database.executescript("DROP TABLE words")
                self.assertEqual(service.get("/words/a")[0], 500)
                self.assertIn(f'id={service.last_headers["X-Request-Id"]} failed: "the database: ', service.stop())

    def test_overload_gets_503_while_the_metrics_still_answer(self):
        with Service("--requests", 2, "--deadline", 600_000, "--grace", 100) as service:
            for _ in range(2):
                service.connect(get_of(f"/factors/{LARGE_PRIME}"))
            wait_until(lambda: service.metric("http_free_places") == 0)
            self.assertEqual(service.get("/factors/4")[0], 503)
            status, text = service.get("/metrics")
            self.assertEqual(status, 200)
            for line in text.splitlines():
                self.assertRegex(line, r'^(# (HELP|TYPE) \w+ .+|\w+(\{code="\d+"\})? [\d.]+)$')
            service.stop()

    def test_many_clients_at_once(self):
        with Service("--io-threads", 3, "--deadline", 600_000) as service, ThreadPoolExecutor(16) as clients:
            paths = ["/factors/6", "/words/scheduler"] * 100
            replies = {text for _, text in clients.map(service.get, paths)}
            self.assertEqual(replies, {"6: 2 3\n", "a place for work to run\n"})
            self.assertEqual(service.metric("http_request_duration_seconds_count"), 200)
            service.stop()

    def test_a_slow_client_is_dropped(self):
        with Service("--patience", 50) as service:
            self.assertEqual(read_all(service.connect(b"GET /hea")), b"")
            service.stop()

    def test_a_request_that_has_begun_is_answered_after_sigterm(self):
        with Service("--grace", 600_000, "--io-threads", 1) as service:
            idle, begun = service.connect(), service.connect(b"GET /factors/6 HT")
            service.get("/health")  # on one I/O thread, so the others have been read by now
            service.process.send_signal(signal.SIGTERM)
            self.assertEqual(read_all(idle), b"")
            begun.sendall(b"TP/1.1\r\n\r\n")
            self.assertRegex(read_all(begun), rb"(?s)200 OK.*Connection: close.*6: 2 3\n$")
            self.assertEqual(service.process.wait(60), 0)

    def test_slow_clients_do_not_keep_it_from_exiting(self):
        """It prints how long that took. The limits are so long that only the grace can end these clients."""
        runs, longest = int(os.environ.get("EX_SHUTDOWN_RUNS", 3)), 0
        for _ in range(runs):
            with Service("--grace", 500, "--deadline", 600_000, "--patience", 600_000) as service:
                for is_tls in False, True:
                    for sent in b"", b"GET /hea", get_of(f"/factors/{LARGE_PRIME}"):
                        service.connect(sent, is_tls)
                service.enter_context(socket.create_connection(("127.0.0.1", service.tls_port)))  # no handshake
                deaf = service.connect()
                deaf.setblocking(False)
                with contextlib.suppress(BlockingIOError):
                    deaf.sendall(get_of("/metrics") * 100_000)
                began = time.monotonic()
                service.process.send_signal(signal.SIGTERM)
                self.assertEqual(service.process.wait(), 0)
                longest = max(longest, time.monotonic() - began)
        print(f"The longest of {runs} shutdowns with a grace of 500 ms took {longest * 1000:.0f} ms.")

    def test_bad_settings_are_refused_with_a_reason(self):
        for options, status, reason in (
            (["--port", "65536"], 2, "--port needs a number"),
            (["--prot", "1"], 2, "no option --prot"),
            (["--key", "key"], 2, "needs both"),
            (["--database", str(FOLDER / "none")], 1, "unable to open"),
            (["--key", str(FOLDER / "none"), "--certificate", str(FOLDER / "cert")], 1, "private_key"),
        ):
            done = subprocess.run([PROGRAM, *options], capture_output=True, text=True, timeout=60)
            self.assertEqual(done.returncode, status)
            self.assertIn(reason, done.stderr)


if __name__ == "__main__":
    PROGRAM = sys.argv[1]
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
