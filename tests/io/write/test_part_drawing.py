import ezdxf
import numpy as np
import pytest

import regionkit as rk
from regionkit.io.write.part_drawing import write_part

HOOK = np.vstack(
    [np.linspace((-20, 10), (0, 10), 40)[:-1], rk.Circle((0, 0), 10).sample(120)[30::-1]]
)


@pytest.mark.parametrize(("y_up", "angles"), [(True, (0, 90)), (False, (270, 0))])
def test_an_arc_keeps_its_side(y_up, angles, tmp_path):
    write_part(tmp_path / "a.dxf", rk.lines_and_arcs(HOOK, closed=False), unit="mm", y_up=y_up)
    (arc,) = ezdxf.readfile(tmp_path / "a.dxf").query("ARC")
    found = np.radians([arc.dxf.start_angle, arc.dxf.end_angle])
    assert np.exp(1j * found) == pytest.approx(np.exp(1j * np.radians(angles)), abs=0.01)


def test_an_open_curve_stays_open_on_a_page_that_fits_it(tmp_path):
    write_part(tmp_path / "a.svg", rk.lines_and_arcs(HOOK, closed=False), unit="cm")
    text = (tmp_path / "a.svg").read_text("utf-8")
    assert "Z" not in text
    assert float(text.split('width="')[1].split("mm")[0]) == pytest.approx(312, abs=0.1)


@pytest.mark.parametrize(
    ("name", "pieces", "options", "cause"),
    [
        ("a.png", [], {}, ".dxf or .svg"),
        ("a.dxf", [], {}, "empty"),
        ("a.dxf", [HOOK], {}, "lines_and_arcs"),
        ("a.dxf", [], {"holes": [True]}, "holes"),
        ("a.svg", [], {"size": (0, 1)}, "size"),
    ],
)
def test_bad_input_is_refused(name, pieces, options, cause, tmp_path):
    with pytest.raises((ValueError, TypeError), match=cause):
        write_part(tmp_path / name, pieces, **options)
    assert not list(tmp_path.iterdir())
