"""Folds each run of the library's frames in a backtrace into one line. `backtrace -no-filters` shows them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

import gdb
from gdb.FrameDecorator import FrameDecorator

from .stacks import STANDARD_FILE, file_of, is_in_library, plain_name
from .tasks import is_coroutine
from .values import counted


class Renamed(FrameDecorator):
    """A frame under another name, and without its arguments."""

    def __init__(self, base: FrameDecorator, name: str) -> None:
        super().__init__(base)
        self.name = name

    def function(self) -> str:
        return self.name

    def frame_args(self) -> None:
        return None


class Folded(Renamed):
    def address(self) -> None:
        return None

    def frame_locals(self) -> None:
        return None


def is_plumbing(each: FrameDecorator) -> bool:
    frame = each.inferior_frame()
    return is_in_library(frame) or STANDARD_FILE.search(file_of(frame)) is not None and "c++" in file_of(frame)


def with_plain_name(each: FrameDecorator) -> FrameDecorator:
    frame = each.inferior_frame()
    return Renamed(each, f"{plain_name(frame.function())} [coroutine]") if is_coroutine(frame) else each


class FoldLibrary:
    def __init__(self) -> None:
        self.name, self.priority, self.enabled = "ex", 100, True

    @staticmethod
    def filter(frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        for is_foldable, group in groupby(frames, is_plumbing):
            if not is_foldable:
                yield from map(with_plain_name, group)
                continue
            run = list(group)
            if any(is_in_library(each.inferior_frame()) for each in run):
                yield Folded(run[0], f"[{counted(len(run), 'frame')} of ex]")
            else:  # the program has called the standard library itself
                yield from run


def register() -> None:
    folder = FoldLibrary()
    gdb.frame_filters[folder.name] = folder
