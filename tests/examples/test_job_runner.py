"""Runs the job runner on files of commands: test_job_runner.py PROGRAM [TEST...]"""

import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

# It and its child in the background hold the pipe `alive` open, so the end of that shows that both have gone.
LINGERING = "exec 3>alive; sleep 600 & echo begun"


class JobRunner(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        os.mkfifo(self.folder / "alive")
        self.alive = os.open(self.folder / "alive", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, self.alive)

    def start(self, commands, *options):
        (self.folder / "jobs").write_bytes(commands.encode())
        command = [PROGRAM, *map(str, options), "jobs"]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def run_all(self, commands, *options):
        runner = self.start(commands, *options)
        output, errors = runner.communicate(timeout=100)
        return runner.returncode, output + errors

    def assert_nothing_is_left(self):
        os.set_blocking(self.alive, True)
        self.assertEqual(os.read(self.alive, 1), b"")

    def test_files_as_people_save_them(self):
        expected = (0, "job 1 | a\njob 1 done\njob 2 | b\njob 2 done\n")
        for text in "echo a\necho b\n", "echo a\recho b\r", "\ufeffecho a\r\n\r\necho b":
            self.assertEqual(self.run_all(text, "--jobs", 1), expected)
        self.assertEqual(self.run_all(""), (0, ""))

    def test_a_bad_file_runs_nothing(self):
        status, output = self.run_all("echo a\necho \0")
        self.assertEqual(
            (status, output), (2, "job_runner: jobs: line 2 has a zero byte, so the file is not UTF-8 text\n")
        )

    def test_output_comes_in_whole_lines(self):
        _, output = self.run_all("printf a; sleep 0.05; echo b >&2; echo; printf c\nseq 20000\n")
        lines = output.splitlines()
        self.assertEqual(
            [each for each in lines if each.startswith("job 1 |")], ["job 1 | ab", "job 1 | ", "job 1 | c"]
        )
        self.assertEqual(
            [each for each in lines if each.startswith("job 2 |")], [f"job 2 | {n}" for n in range(1, 20001)]
        )
        _, output = self.run_all("head -c 70000 /dev/zero | tr '\\0' x")
        self.assertEqual([each.count("x") for each in output.splitlines()], [65536, 4464, 0])

    def test_so_many_run_at_once(self):
        each = "echo + >>log; until [ $(grep -c + log) -ge 3 ]; do sleep 0.01; done; echo - >>log\n"
        self.assertEqual(self.run_all(each * 9, "--jobs", 3)[0], 0)
        marks = (self.folder / "log").read_text().split()
        self.assertEqual(max(marks[:n].count("+") - marks[:n].count("-") for n in range(19)), 3)

    def test_a_failure_is_retried_and_stops_no_other_job(self):
        status, output = self.run_all(
            "[ -e tried ] || { touch tried; exit 3; }\nkill -9 $$\n", "--attempts", 2, "--jobs", 1
        )
        killed = "job 2 was killed by signal 9\n"
        self.assertEqual((status, output), (1, f"job 1 exited with 3\njob 1 done\n{killed}{killed}job 2 failed\n"))

    def test_a_timeout_kills_all_that_the_job_started(self):
        status, output = self.run_all(f"trap '' TERM; {LINGERING}; wait", "--timeout", 1000)
        self.assertEqual((status, output), (1, "job 1 | begun\njob 1 timed out\njob 1 failed\n"))
        self.assert_nothing_is_left()

    def test_a_job_that_ends_leaves_nothing_in_the_background(self):
        self.assertEqual(self.run_all(LINGERING), (0, "job 1 | begun\njob 1 done\n"))
        self.assert_nothing_is_left()

    def test_ctrl_c_kills_the_jobs_and_begins_no_more(self):
        with self.start(f"{LINGERING}; wait\n" * 2 + "touch late", "--jobs", 2, "--attempts", 3) as runner:
            self.assertIn("begun", runner.stdout.readline())
            runner.send_signal(signal.SIGINT)
            self.assertEqual(runner.wait(100), 130)
        self.assert_nothing_is_left()
        self.assertFalse((self.folder / "late").exists())

    def test_an_output_that_is_closed_kills_the_jobs(self):
        with self.start(f"{LINGERING}; yes") as runner:
            runner.stdout.readline()
            runner.stdout.close()
            self.assertEqual(runner.wait(100), 2)
        self.assert_nothing_is_left()


if __name__ == "__main__":
    PROGRAM = os.path.abspath(sys.argv[1])
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
