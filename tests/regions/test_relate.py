from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import regionkit as rk

LABELS = arrays(int, (2, 3, 3), elements=st.sampled_from([0, 0, 1, 2, 3, 2**40]))


@given(LABELS, LABELS)
def test_matches_the_definition(children, parents):
    expected = []
    for label in np.unique(children[children > 0]):
        under = parents[children == label]
        parent, count = [*Counter(sorted(under[under > 0])).most_common(), (0, 0)][0]
        expected.append((label, parent, count / len(under)))
    assert list(zip(*rk.relate(children, parents).values(), strict=True)) == expected


def test_the_shapes_must_agree():
    with pytest.raises(ValueError, match="children's shape"):
        rk.relate([[1, 2]], [[1]])
