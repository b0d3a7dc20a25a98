import numpy as np

from regionkit._core.jit import kernel
from regionkit._core.lanes import (
    chain,
    load_4,
    load_16,
    matches,
    pack,
    positive,
    root,
    rough_log,
    store,
    total,
    weigh,
    where_less,
)


def every_operation(values, out):
    first, second = load_4(values, 1), pack((values[9], values[0], values[7], values[7]))
    mixed = (first + second) * first / (np.float32(9) - second)
    store(out, 0, chain(root(positive(mixed)), rough_log(second * second)))
    store(out, 8, weigh(first, values, 3) + load_16(values, 50) * np.float32(2))
    store(
        out, 27, where_less(first, second, np.float32(7), where_less(second, first, mixed, first))
    )
    out[24], out[25], out[26] = total(first), second[1], matches(pack((5, 6, 5, 5)), 5)


def test_compiled_vectors_do_what_their_python_bodies_do():
    values = np.random.default_rng(0).normal(size=70).astype(np.float32)
    expected, found = np.zeros((2, 31), np.float32)
    every_operation(values, expected)
    kernel(every_operation)(values, found)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(found[4:8], np.log2(values[[9, 0, 7, 7]] ** 2), atol=0.09)
    assert found[26] == 0b1101
