"""Files that BioIO reads, tried with its reader of CZI."""

import importlib.metadata
import importlib.util
import pickle
import sys

import numpy as np
import pytest

import regionkit as rk
from regionkit._core.notices import gathered_notices

MOVIE = np.random.default_rng(0).integers(0, 999, (2, 3, 20, 30, 2), np.uint16)
PHOTO = np.random.default_rng(0).integers(0, 255, (20, 30, 3), np.uint8)
SCENES = b"<Dimensions><S><Scenes>%b</Scenes></S></Dimensions>" % b"".join(
    b'<Scene Index="%d" Name="well %d"/>' % (at, at) for at in range(3)
)


@pytest.fixture
def create():
    if sys.version_info >= (3, 15):
        pytest.skip("the test group has no reader of CZI for this Python")
    from pylibCZIrw import czi

    return lambda path: czi.create_czi(str(path))


@pytest.mark.parametrize("lazy", [False, True])
def test_time_depth_channels_and_sizes(tmp_path, create, lazy):
    with create(tmp_path / "a.czi") as file:
        for t, z, c in np.ndindex(2, 3, 2):
            file.write(MOVIE[t, z, ..., c, None].copy(), plane={"T": t, "Z": z, "C": c})
        names = {0: "DAPI", 1: "GFP"}
        file.write_metadata(channel_names=names, scale_x=5e-7, scale_y=2.5e-7, scale_z=2e-6)
    image = pickle.loads(pickle.dumps(rk.read(tmp_path / "a.czi", lazy=lazy)))
    assert (image.axes, image.channels, image.band_names) == ("TZYXC", "bands", ("DAPI", "GFP"))
    assert (image.spacing, image.unit) == (pytest.approx((2, 0.25, 0.5)), "um")
    assert np.array_equal(image, MOVIE)
    with pytest.raises(ValueError, match="max_pixels"):
        rk.read(tmp_path / "a.czi", lazy=lazy, max_pixels=999)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("width", [30, 15])
def test_colour_is_red_first_and_tiles_are_joined(tmp_path, create, lazy, width):
    if width < 30 and importlib.metadata.version("bioio-czi").startswith("2."):
        pytest.skip("this reader fails to join tiles of colour")
    with create(tmp_path / "a.czi") as file:
        for x in range(0, 30, width):
            file.write(PHOTO[:, x : x + width, ::-1].copy(), location=(x, 0))
    image = rk.read(tmp_path / "a.czi", lazy=lazy)
    assert (image.axes, image.channels, image.spacing) == ("YXC", "colour", None)
    assert np.array_equal(image, PHOTO)


def test_scenes_are_series(tmp_path, create):
    with create(tmp_path / "a.CZI") as file:
        for scene in range(3):
            file.write(PHOTO[..., scene, None].copy(), scene=scene, location=(40 * scene, 0))
        file.write_metadata(document_name="#" * len(SCENES))
    # ZEN lists the scenes in the metadata, and pylibCZIrw does not.
    data = (tmp_path / "a.CZI").read_bytes().replace(b"#" * len(SCENES), b"", 1)
    (tmp_path / "a.CZI").write_bytes(data.replace(b"<Image>", b"<Image>" + SCENES, 1))
    with gathered_notices() as lines:
        assert np.array_equal(rk.read(tmp_path / "a.CZI"), PHOTO[..., 0])
    assert "holds 3 images; read series 0 (well 0)" in lines[0]
    assert np.array_equal(rk.read(tmp_path / "a.CZI", series="well 2"), PHOTO[..., 2])


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.9])
def test_a_cut_file_is_refused(tmp_path, create, kept):
    with create(path := tmp_path / "a.czi") as file:
        file.write(PHOTO)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match="truncated"):
        rk.read(path)


def test_a_name_is_never_an_address(tmp_path, create, monkeypatch):
    with create(tmp_path / "a.czi") as file:
        file.write(PHOTO[..., ::-1].copy())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "memory:").mkdir()
    (tmp_path / "a.czi").rename("memory:/a.czi")
    assert np.array_equal(rk.read("memory://a.czi"), PHOTO)
    (tmp_path / "memory:/a.czi").rename("a::memory::b.czi")
    with pytest.raises(ValueError, match="rename it"):
        rk.read("a::memory::b.czi")


def test_a_missing_reader_is_named(tmp_path):
    if importlib.util.find_spec("bioio_nd2"):
        pytest.skip("the reader is installed")
    (tmp_path / "a.nd2").write_bytes(b"\xda\xce\xbe\x0a")
    with pytest.raises(ImportError, match="pip install bioio-nd2"):
        rk.read(tmp_path / "a.nd2")


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "bioio", None)
    (tmp_path / "a.lif").write_bytes(b"\x70\0\0\0")
    with pytest.raises(ImportError, match=r"regionkit\[bio\]"):
        rk.read(tmp_path / "a.lif")
