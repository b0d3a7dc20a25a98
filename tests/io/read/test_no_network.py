"""No file's name or contents lead to the network, for which a server on loopback stands."""

import contextlib
import socket
import subprocess
import sys

import numpy as np
import pytest
import rasterio
import zarr

import regionkit as rk
from tests.io.rasters import UTM, write_raster

ONES = np.ones((64, 64), np.uint8)
WEB_SERVICE = """<GDAL_WMS>
  <Service name="TMS"><ServerUrl>{url}/${{z}}/${{x}}/${{y}}.png</ServerUrl></Service>
  <DataWindow><UpperLeftX>0</UpperLeftX><UpperLeftY>1</UpperLeftY><LowerRightX>1</LowerRightX>
    <LowerRightY>0</LowerRightY><SizeX>32</SizeX><SizeY>32</SizeY></DataWindow>
  <BandsCount>1</BandsCount><Timeout>1</Timeout>
</GDAL_WMS>"""


class Server:
    def __init__(self, listener):
        self._listener = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"

    def was_called(self):
        with contextlib.suppress(BlockingIOError):
            self._listener.accept()[0].close()
            return True
        return False


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Never answers, but keeps the connections made to it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield Server(listener)


def vrt(source, band="", root="", head=""):
    return f"""<VRTDataset rasterXSize="32" rasterYSize="32" {root}>{head}
      <VRTRasterBand dataType="Byte" band="1" {band}>{source}</VRTRasterBand></VRTDataset>"""


def simple(name):
    return f"""<SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename>
      <SrcRect xOff="0" yOff="0" xSize="64" ySize="64"/>
      <DstRect xOff="0" yOff="0" xSize="32" ySize="32"/></SimpleSource>"""


def assert_stays_local(server, name):
    for lazy in (False, True):
        with contextlib.suppress(ValueError, OSError):
            np.asarray(rk.read(name, lazy=lazy))
    assert not server.was_called()


def test_the_server_notices_gdal(server, tmp_path):
    (tmp_path / "a.vrt").write_text(vrt(simple(f"/vsicurl/{server.url}/a.tif")))
    script = "import rasterio; rasterio.open('a.vrt').read()"
    subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert server.was_called()


@pytest.mark.parametrize(
    "name", ["{url}/a.tif", "/vsicurl/{url}/a.tif", "zip+{url}/a.zip!a.tif", "{url}/a.zarr"]
)
def test_a_name_is_always_a_local_file(server, tmp_path, name):
    name = name.format(url=server.url)
    with pytest.raises(FileNotFoundError):
        rk.read(name)
    if name.endswith(".tif") and not name.startswith("/"):
        (tmp_path / name).parent.mkdir(parents=True)
        write_raster(tmp_path / "a.tif", ONES).rename(name)
        assert rk.read(name).crs == UTM["crs"]
    assert not server.was_called()


@pytest.mark.parametrize(
    "text",
    [
        vrt(simple("/vsicurl/{url}/a.tif")),
        vrt(simple("/vsicurl_streaming/{url}/a.tif")),
        vrt(simple("{url}/a.tif")),
        vrt(simple("WMS:{url}/wms")),
        vrt(simple("service.xml")),
        vrt(simple("service.dat")),
        vrt(simple("inner.vrt")),
        vrt(simple("service.xml").replace("Source>", 'Source subClass="VRTRawRasterBand">', 1)),
        vrt(simple("a.tif").replace('VRT="1"', 'VRT="01"')),
        vrt(simple("{url}/a.tif").replace("SourceFilename", "sourcefilename")),
        vrt('<SimpleSource SourceFilename="{url}/a.tif"/>'),
        vrt("<SourceFilename>/vsicurl/{url}/a</SourceFilename>", 'subClass="VRTRawRasterBand"'),
        vrt(simple("a.tif"), head="<SRS>{url}/crs</SRS>"),
        vrt("", root='subClass="VRTProcessedDataset"', head="<Input>{url}</Input>"),
    ],
)
def test_a_vrt_names_only_local_rasters(server, tmp_path, text):
    write_raster(tmp_path / "a.tif", ONES)
    write_raster(tmp_path / "service.dat", ONES[:4, :4], "ENVI")
    for name in ("service.xml", "service.dat"):
        (tmp_path / name).write_text(WEB_SERVICE.format(url=server.url))
    (tmp_path / "inner.vrt").write_text(vrt(simple(f"{server.url}/a.tif")))
    (tmp_path / "a.vrt").write_text(text.format(url=server.url))
    with pytest.raises(ValueError, match=r"cannot read a\.vrt: (it refers to|its) "):
        rk.read("a.vrt")
    assert not server.was_called()


@pytest.mark.parametrize("sidecar", ["a.tif.msk", "a.tif.ovr", "a.tif.OVR", "a.tif.Msk"])
@pytest.mark.parametrize("is_vrt", [False, True])
def test_nor_does_a_sidecar(server, tmp_path, sidecar, is_vrt):
    write_raster(tmp_path / "a.tif", ONES)
    flags = '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>'
    text = vrt(simple(f"{server.url}/a.tif"), head=flags) if is_vrt else WEB_SERVICE
    (tmp_path / sidecar).write_text(text.format(url=server.url))
    (tmp_path / "a.vrt").write_text(vrt(simple("a.tif")))
    assert_stays_local(server, "a.tif")
    assert_stays_local(server, "a.vrt")


def test_nor_does_metadata(server, tmp_path):
    write_raster(tmp_path / "a.tif", ONES)
    (tmp_path / "a.tif.aux.xml").write_text(
        f"""<PAMDataset><SRS>{server.url}/crs</SRS><Metadata domain="OVERVIEWS">
        <MDI key="OVERVIEW_FILE">{server.url}/a.tif</MDI></Metadata></PAMDataset>"""
    )
    (tmp_path / "a.vrt").write_text(vrt(simple("a.tif")))
    (tmp_path / "b.tif").write_text(WEB_SERVICE.format(url=server.url))
    place = {"spatial:transform": UTM["transform"][:6], "proj:code": f"{server.url}/crs"}
    zarr.create_array(tmp_path / "a.zarr", data=ONES, attributes=place)
    for name in ("a.tif", "a.vrt", "b.tif", "a.zarr"):
        assert_stays_local(server, name)


def test_the_callers_own_gdal_is_left_as_it_was(tmp_path):
    rk.read(write_raster(tmp_path / "a.tif", ONES))
    assert rasterio.env.get_gdal_config("CPL_VSIL_CURL_ALLOWED_FILENAME") is None
