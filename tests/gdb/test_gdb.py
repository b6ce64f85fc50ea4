"""Runs gdb on program.cpp: test_gdb.py GDB PROGRAM [TEST...]"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
LOAD = HERE.parent.parent / "include/ex/gdb/load.py"
LINES = {
    found[1]: number
    for number, text in enumerate((HERE / "program.cpp").read_text().splitlines(), 1)
    if (found := re.search(r"// at: (\w+)", text))
}


def at(name):
    return f"program.cpp:{LINES[name]}"


def debug(target, *commands):
    """What gdb prints for the last command, or from a command "--" on. Addresses are left out."""
    if "--" not in commands:
        commands = (*commands[:-1], "--", commands[-1])
    options = [part for each in commands for part in ("-ex", "echo <<<\\n" if each == "--" else each)]
    start = [GDB, "-nx", "-q", "-batch", "-iex", "set debuginfod enabled off", "-x", str(LOAD)]
    done = subprocess.run(
        [*start, *options, *target], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=250
    )
    if "Python Exception" in done.stdout or "<<<\n" not in done.stdout:
        raise AssertionError(done.stdout)
    return re.sub(r"0x[0-9a-f]+", "ADDRESS", done.stdout.partition("<<<\n")[2])


def run(scene, *commands):
    return debug(["--args", PROGRAM, scene], "run", *commands)


def on_core(scene, command):
    with tempfile.TemporaryDirectory() as folder:
        # Without this, each thread's arena would add 64 MB to the file.
        debug(["--args", PROGRAM, scene], "set environment MALLOC_ARENA_MAX=1", "run", f"gcore {folder}/core")
        return debug([PROGRAM, f"{folder}/core"], command)


CHAIN = f"""\
#0  parse at {at("parse")}
      through timeout
#1  fetch at {at("fetch")}
      through when_all
#2  fetch_both at {at("fetch_both")}
#3  serve at {at("serve")}
#4  sync_wait in main at {at("crash")}, on thread N
"""

TREE = f"""\
sync_wait in main at {at("main_hang")}, on thread N
`- starts_on
   `- hang at {at("hang")}
      `- when_all
         |- for_each
         |  `- read_all at {at("read_all")}
         |     `- waits for an item from the channel at ADDRESS (0 of 4 items, open, 1 reader waiting)
         |- timeout
         |  |- waits for a timer of 3600 s
         |  `- write_all at {at("write_all")}
         |     `- waits for room in the channel at ADDRESS (2 of 2 items, open, 1 writer waiting)
         |- when_all_range
         |  `- lock_twice at {at("lock_twice")}
         |     `- waits for the mutex at ADDRESS (locked, 1 call waiting)
         |- collect
         |  `- for_each
         |     `- generator
         |        `- ticks at {at("ticks")}
         |           `- waits for a timer of 7200 s
         `- with_scope, with 1 operation spawned
            `- spawn
               `- await_event at {at("await_event")}
                  `- waits for the event at ADDRESS (not set, 1 call waiting)
"""


SERVICE_TREE = f"""\
   `- hang_as_a_service at {at("service")}
      `- when_all
         |- holding
         |  `- waits for the mutex at ADDRESS (held by 1 reader, 1 call waiting)
         |- task_local
         |  `- as_result
         |     `- waits for the reply of the oneshot at ADDRESS
         `- when_any_range
            `- waits for a change of the watch at ADDRESS (7, open, 1 reader waiting)
"""


def any_thread(text):
    return re.sub(r"thread \d+", "thread N", text)


class AnyBuild(unittest.TestCase):
    maxDiff = None

    def test_backtrace_crosses_threads_and_algorithms(self):
        self.assertEqual(any_thread(run("crash", "ex backtrace")), CHAIN)

    def test_backtrace_of_a_core_file(self):
        self.assertEqual(any_thread(on_core("crash", "ex backtrace")), CHAIN)

    def test_backtrace_of_an_exception(self):
        shown = debug(["--args", PROGRAM, "throw"], "catch throw", "run", "ex backtrace")
        expected = f"#0  refuse at {at('refuse')}\n#1  ask at {at('ask')}\n#2  sync_wait in main at {at('main_throw')}"
        self.assertEqual(shown, expected + ", on thread 1\n")

    def test_a_wait_is_found_while_its_thread_hands_a_task_over(self):
        handing_over = ("break ex::detail::pool_context::submit_by", "run")
        shown = debug(["--args", PROGRAM, "throw"], *handing_over, "--", "ex tasks", "show backtrace past-main")
        self.assertEqual(shown.splitlines()[0], f"sync_wait in main at {at('main_throw')}, on thread 1")
        self.assertIn("is off", shown.splitlines()[-1])

    def test_the_language_is_left_as_it_was(self):
        shown = run("crash", "ex backtrace", "--", "show language", "set language c", "ex tasks", "show language")
        self.assertIn('"auto', shown.splitlines()[0])
        self.assertIn('"c"', shown.splitlines()[-1])

    def test_a_stack_that_ends_at_address_zero_is_read(self):
        # That of a thread which has only just been made does.
        ends_at_zero = ("thread 1", "set var $pc = 0", "set var *(long*)$sp = 0", "thread 2")
        self.assertIn(f"parse at {at('parse')}, running on thread 2", run("crash", *ends_at_zero, "ex tasks"))

    def test_locals_of_no_such_task(self):
        self.assertIn("No task serve is suspended", run("hang", "ex locals serve"))

    def test_tasks_of_a_hung_program(self):
        self.assertEqual(any_thread(run("hang", "ex tasks")), TREE)

    def test_tasks_that_wait_for_the_parts_of_a_service(self):
        self.assertIn(SERVICE_TREE, run("hang_as_a_service", "ex tasks"))

    def test_tasks_of_a_core_file(self):
        self.assertEqual(any_thread(on_core("hang", "ex tasks")), TREE)

    def test_a_task_that_is_past_its_await_shows_as_running(self):
        self.assertIn(f"`- busy at {at('busy')}, running on thread 2\n", run("busy", "ex tasks"))

    def test_commands_leave_the_thread_and_the_frame_selected(self):
        shown = run("crash", "up 2", "--", "thread", "frame", "ex tasks", "ex backtrace", "thread", "frame")
        before, _, rest = shown.partition("sync_wait in main")
        self.assertIn("Current thread is 2", before)
        self.assertTrue(rest.endswith(before), shown)

    def test_a_thread_with_no_task_is_told_so(self):
        self.assertIn("not running a task", run("objects", "ex backtrace"))

    def test_no_process_is_told_so(self):
        self.assertIn("There is no process", debug([PROGRAM], "ex tasks"))

    def test_the_librarys_frames_are_folded(self):
        shown = run("crash", "backtrace")
        self.assertRegex(shown, rf"parse \[coroutine\] .*{at('parse')}\n#\d+ +\[\d+ frames of ex\]")
        self.assertNotIn("ex::", shown)
        self.assertIn("ex::", run("crash", "backtrace -no-filters"))


class DebugBuild(unittest.TestCase):
    def test_backtrace_from_a_plain_function_through_any_sender_to_spawn(self):
        expected = f"      through when_all, any_sender\n#0  compute at {at('compute')}\n#1  spawn\n"
        self.assertEqual(run("spawned", "ex backtrace"), expected)

    def test_locals_are_those_in_scope_at_the_await(self):
        lines = run("hang_with_variables", "ex locals count_words").splitlines()
        self.assertEqual(lines[0], f"count_words at {at('count_words')}")
        values = dict(line.strip().split(" = ", 1) for line in lines[1:] if re.match(r"   \w+ = ", line))
        self.assertEqual(set(values), {"title", "never", "counts", "round"})
        self.assertEqual((values["round"], values["never"]), ("3", "ex::event (not set, 1 call waiting)"))
        self.assertIn('"Emma', "".join(lines))

    def test_printers(self):
        shown = run("objects", "frame function show_objects", "--", "info locals", "print pool", "print asked.reply")
        for line in (
            "numbers = ex::channel (3 of 3 items, closed) = {2, 3, 4}",
            "permits = ex::semaphore (2 of 3 permits free)",
            "table = ex::shared_mutex (held by 1 reader)",
            "level = ex::watch (7, open)",
            "failed = ex::result (has an error)",
            "$2 = ex::oneshot::reply_type (sent)",
            "scope = ex::counting_scope (1 operation running, open, no stop requested)",
            "source = ex::inplace_stop_source (stop requested)",
            "token = ex::inplace_stop_token (stop requested)",
            "no_token = ex::inplace_stop_token (cannot be stopped)",
            "moved = ex::task (empty: moved from, or started)",
            "unstarted = ex::task (parse, not started)",
            "$1 = ex::thread_pool (1 worker, 1 asleep, 0 jobs queued)",
        ):
            self.assertIn(line, shown.splitlines())

    def test_step_visits_the_programs_lines_on_each_thread_and_no_others(self):
        shown = debug(["--args", PROGRAM, "step"], f"tbreak {at('main_step')}", "run", "--", *["ex step"] * 12)
        stops = re.findall(r"\[thread (\d+)\] (\S+)\n(\d+)", shown)
        self.assertEqual(len(stops), 12, shown)
        self.assertLessEqual({name for _, name, _ in stops}, {"step_parent", "step_child", "lambda", "main"})
        self.assertEqual([int(line) for _, _, line in stops].count(LINES["step_parent"]), 1, shown)
        visited = iter((int(thread), int(line)) for thread, _, line in stops)
        for thread, name in (1, "parent"), (1, "child"), (1, "hop"), (2, "lambda"), (1, "sleep"), (1, "end"):
            self.assertIn((thread, LINES[f"step_{name}"]), visited, shown)


if __name__ == "__main__":
    GDB, PROGRAM = sys.argv[1:3]
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
