import time

import pytest

from ssc_cli import threads
from ssc_cli.threads import in_order


def slow_sum(first, second):
    time.sleep(0.002 * (first % 3))
    return first + second


@pytest.mark.parametrize("count", [1, 3])
def test_results_come_in_order(count):
    assert list(in_order(slow_sum, range(20), range(20), threads=count)) == list(range(0, 40, 2))


def test_only_a_few_items_are_read_ahead():
    items = iter(range(1000))
    results = in_order(abs, items, threads=2)
    next(results)
    results.close()
    assert next(items) < 10


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_order(lambda value: 1 / value, [1, 0, 2], threads=2))


def test_a_limit_that_allows_no_threads_does_not_stop_the_work(monkeypatch):
    def refuse(count):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threads, "ThreadPool", refuse)
    assert list(in_order(abs, [-1, -2], threads=4)) == [1, 2]
