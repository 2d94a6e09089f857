import threading

import pytest

from lorewell.memory.core.together import together


def test_steps_overlap_and_answer_in_order():
    meeting = threading.Barrier(2, timeout=30)
    assert together(lambda: (meeting.wait(), "a")[1], lambda: (meeting.wait(), "b")[1]) == list(
        "ab"
    )


def test_nested_steps_finish_though_they_outnumber_the_helpers():
    def squares(row):
        return lambda: together(*(lambda n=n: row * n for n in range(5)))

    assert together(*map(squares, range(5))) == [[row * n for n in range(5)] for row in range(5)]


def test_a_steps_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        together(lambda: 1, lambda: 1 / 0)
