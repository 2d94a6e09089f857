import threading

import pytest

from lorewell.memory.core.parallel import in_parallel


def test_steps_overlap_and_answer_in_order():
    meeting = threading.Barrier(2, timeout=30)
    assert in_parallel(lambda: (meeting.wait(), "a")[1], lambda: (meeting.wait(), "b")[1]) == list(
        "ab"
    )


def test_nested_steps_finish_though_they_outnumber_the_helpers():
    def squares(row):
        return lambda: in_parallel(*(lambda n=n: row * n for n in range(5)))

    assert in_parallel(*map(squares, range(5))) == [[row * n for n in range(5)] for row in range(5)]


def test_a_steps_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda: 1, lambda: 1 / 0)
