import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms

from taben.engine.errors import TabenError
from taben.engine.imaging.decode import Scan, ScanFile, read_mask
from taben.engine.imaging.encode import write_png

GREY = np.random.default_rng(0).integers(0, 256, (40, 30), np.uint8)
RGB = np.random.default_rng(1).integers(0, 256, (40, 30, 3), np.uint8)


def saved(image, kind, **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return ScanFile("scan", data.getvalue())


@pytest.mark.parametrize("pixels", [GREY, RGB], ids=["grey", "rgb"])
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "JPEG2000"])
def test_lossless_files_give_their_pixels(kind, pixels):
    assert np.array_equal(saved(Image.fromarray(pixels), kind).decode().pixels.squeeze(), pixels)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_round_trip_keeps_depth_and_channels(tmp_path, dtype, channels):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (9, 7, channels), dtype)
    write_png(path := tmp_path / "拓片 [1].png", Scan(pixels), generated=True)
    back = ScanFile.read(path).decode().pixels
    assert back.dtype == dtype
    assert np.array_equal(back, pixels)


def test_profile_and_dpi_are_kept_and_generated_pixels_declared(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    scan = saved(Image.fromarray(RGB), "TIFF", icc_profile=profile, dpi=(600, 600)).decode()
    write_png(tmp_path / "out.png", scan, generated=True)
    with Image.open(tmp_path / "out.png") as image:
        assert image.info["icc_profile"] == profile
        assert image.info["dpi"] == pytest.approx((600, 600), abs=0.1)
        assert b"compositeWithTrainedAlgorithmicMedia" in image.info["xmp"]


def test_no_resolution_is_made_up_and_a_bmps_is_kept(tmp_path):
    write_png(tmp_path / "out.png", saved(Image.fromarray(RGB), "PNG").decode(), generated=True)
    with Image.open(tmp_path / "out.png") as image:
        assert "dpi" not in image.info
    assert saved(Image.fromarray(RGB), "BMP", dpi=(600, 300)).decode().dpi == pytest.approx((600, 300), abs=0.1)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "PNG", "WEBP"])
def test_a_photograph_is_turned_upright(kind):
    upright = np.zeros((48, 32), np.uint8)
    upright[:16, :16] = 255
    exif = Image.Exif()
    exif[274] = 6
    pixels = saved(Image.fromarray(np.rot90(upright)), kind, exif=exif).decode().pixels
    assert np.array_equal(pixels[..., 0] > 127, upright > 0)


@pytest.mark.parametrize(("mode", "kind", "channels"), [("CMYK", "JPEG", 3), ("P", "PNG", 3), ("1", "TIFF", 1)])
def test_other_modes_become_rgb_or_grey(mode, kind, channels):
    image = Image.new("RGB", (32, 32))
    image.paste("white", (0, 0, 16, 32))
    pixels = saved(image.convert(mode), kind).decode().pixels
    assert (pixels.shape, pixels.dtype) == ((32, 32, channels), np.uint8)
    assert pixels[:, :12].min() > 230
    assert pixels[:, 20:].max() < 70


def test_a_pdf_gives_its_scans_at_their_own_resolution():
    pages = [Image.fromarray(GREY > 127), Image.fromarray(GREY.T > 127)]
    file = saved(pages[0], "PDF", resolution=437, save_all=True, append_images=pages[1:])
    assert file.pages() == [0, 1]
    assert np.array_equal(file.decode(1).pixels[..., 0] > 0, GREY.T > 127)
    assert file.decode(1).dpi == pytest.approx((437, 437), rel=1e-3)


def test_tiff_pages_are_pages_and_pyramid_levels_are_not():
    album = saved(Image.fromarray(GREY), "TIFF", save_all=True, append_images=[Image.fromarray(255 - GREY)])
    assert np.array_equal(album.decode(album.pages()[1]).pixels[..., 0], 255 - GREY)
    assert saved(Image.fromarray(GREY), "TIFF", save_all=True, append_images=[Image.new("L", (6, 8))]).pages() == [0]
    assert ScanFile("slab", pyvips.Image.black(701, 600).tiffsave_buffer(pyramid=True, tile=True)).pages() == [0]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "JPEG2000", "PDF"])
def test_half_a_file_is_refused(kind):
    data = saved(Image.fromarray(cv2.resize(RGB, (300, 400))), kind).data
    with pytest.raises(TabenError, match=r"^half: .*broken"):
        ScanFile("half", data[: len(data) // 2]).decode()


def test_a_scan_past_the_limit_is_refused_from_its_header():
    data = saved(Image.fromarray(GREY), "PNG").data
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + data[24:29]
    with pytest.raises(TabenError, match="over the limit of 2,500 megapixels"):
        ScanFile("huge", data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:]).decode()


@pytest.mark.parametrize(
    "draw",
    [
        lambda m: m,
        lambda m: m.astype(np.uint8),
        lambda m: m.astype(np.uint16) * 65535,
        lambda m: m[..., None] * np.uint8([128, 0, 0]),
        lambda m: m[..., None] * np.uint8([0, 0, 0, 120]),
        lambda m: m[..., None] * np.uint8([255, 255, 255, 0]) + np.uint8([0, 0, 0, 255]),
        lambda m: m * np.where(GREY % 2, 1, 2).astype(np.uint8),
        lambda m: np.dstack([m * np.uint8(255), np.where(m | (GREY > 5), 255, 0).astype(np.uint8)]),
    ],
    ids=[
        "1-bit",
        "labels",
        "16-bit",
        "red",
        "black on a transparent layer",
        "opaque RGBA",
        "two labels",
        "stray transparency",
    ],
)
def test_masks_from_other_editors_mean_the_same(tmp_path, draw):
    Image.fromarray(draw(GREY > 200)).save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png", Scan(RGB)), GREY > 200)
