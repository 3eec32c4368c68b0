import threading
from functools import partial

import pytest

from rj_env.compiled.threads import run_all


@pytest.mark.parametrize("threads", [1, 3, 50])
def test_each_call_is_made_once(threads):
    made = []
    run_all([partial(made.append, index) for index in range(20)], threads)
    assert sorted(made) == list(range(20))


def test_calls_run_at_once_and_another_threads_error_comes_back():
    both = threading.Barrier(2, timeout=60)

    def call():
        both.wait()
        if threading.current_thread() is not threading.main_thread():
            raise KeyError

    with pytest.raises(KeyError):
        run_all([call, call], 2)
