import multiprocessing
import pickle
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regionkit as rk
from regionkit._core.threads import one_thread, parallel_map, spans

NOISE = np.random.default_rng(0).integers(0, 256, (600, 700, 3), np.uint8)


def test_nested_work_keeps_its_order():
    rk.set_threads(3)
    table = parallel_map(lambda i: parallel_map(lambda j: i * j, range(7)), range(9))
    assert table == np.outer(range(9), range(7)).tolist()


def test_an_error_stops_further_items():
    started = []

    def work(item):
        started.append(item)
        raise KeyError(item)

    rk.set_threads(2)
    with pytest.raises(KeyError):
        parallel_map(work, range(100))
    assert len(started) <= 2


def test_thread_count_comes_from_the_caller_then_the_environment(monkeypatch):
    monkeypatch.setenv("REGIONKIT_THREADS", "5")
    assert rk.get_threads() == 5
    rk.set_threads(3)
    with one_thread():
        assert rk.get_threads() == 1
    assert rk.get_threads() == 3
    rk.set_threads(None)
    monkeypatch.setenv("REGIONKIT_THREADS", "many")
    with pytest.raises(TypeError, match=r"REGIONKIT_THREADS must be .* not 'many'"):
        rk.get_threads()


@given(st.integers(0, 1000), st.integers(1, 50))
def test_spans_cover_each_item_once(length, item_size):
    cuts = spans(length, item_size, span_size=100)
    assert [item for cut in cuts for item in range(length)[cut]] == list(range(length))


def test_calls_from_several_threads_agree():
    rk.set_threads(2)
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(rk.felzenszwalb, [NOISE] * 3)
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_forked_child_gets_a_pool_of_its_own():
    rk.set_threads(2)
    labels = rk.felzenszwalb(NOISE)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(rk.felzenszwalb, [NOISE]).get(60), labels)


def test_public_names_load_and_pickle():
    for namespace in (rk, rk.cluster, rk.metrics, rk.plot):
        values = [getattr(namespace, name) for name in namespace.__all__]
        assert all(pickle.loads(pickle.dumps(value)) is value for value in filter(callable, values))


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from regionkit.cli.main import cli; cli(['--help'], standalone_mode=False);"
        "print({'numpy', 'numba', 'tqdm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


def test_nested_work_frees_its_results_while_the_pool_is_busy():
    rk.set_threads(2)
    both_started, both_checked = threading.Barrier(2), threading.Barrier(2)

    def is_freed(_):
        both_started.wait(10)
        result = weakref.ref(parallel_map(np.zeros, [1, 1])[0])
        freed = result() is None
        both_checked.wait(10)
        return freed

    assert parallel_map(is_freed, range(2)) == [True, True]
