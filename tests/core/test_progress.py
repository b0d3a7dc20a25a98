import io
import threading
from unittest import mock

import pytest

from regionkit._core.progress import Progress


def test_a_closed_pipe_does_not_hold_up_other_threads():
    pipe = mock.Mock(wraps=io.StringIO())
    with Progress(total=2, file=pipe) as bar:
        pipe.write.side_effect = BrokenPipeError
        with pytest.raises(BrokenPipeError):
            bar.refresh()
        pipe.write.side_effect = None
        other = threading.Thread(target=bar.refresh, daemon=True)
        other.start()
        other.join(10)
        assert not other.is_alive()
