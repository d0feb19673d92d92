import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms
from pypdf import PdfWriter

from taben.engine.errors import TabenError
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.scan import Scan
from taben.projects.plates.pdf import write_pdf

GREY = np.random.default_rng(0).integers(0, 256, (40, 30), np.uint8)
RGB = np.random.default_rng(1).integers(0, 256, (40, 30, 3), np.uint8)


def saved(image, kind, **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return ScanFile.of("scan", data.getvalue())


@pytest.mark.parametrize("pixels", [GREY, RGB], ids=["grey", "rgb"])
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "JPEG2000"])
def test_lossless_files_give_their_pixels(kind, pixels):
    assert np.array_equal(saved(Image.fromarray(pixels), kind).decode().pixels.squeeze(), pixels)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_round_trip_keeps_depth_and_channels(tmp_path, dtype, channels):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (9, 7, channels), dtype)
    write_image(path := tmp_path / "拓片 [1].png", Scan(pixels), generated=True)
    back = ScanFile.read(path).decode().pixels
    assert back.dtype == dtype
    assert np.array_equal(back, pixels)


def test_profile_and_dpi_are_kept_and_generated_pixels_declared(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    scan = saved(Image.fromarray(RGB), "TIFF", icc_profile=profile, dpi=(600, 600)).decode()
    write_image(tmp_path / "out.png", scan, generated=True)
    with Image.open(tmp_path / "out.png") as image:
        assert image.info["icc_profile"] == profile
        assert image.info["dpi"] == pytest.approx((600, 600), abs=0.1)
        assert b"compositeWithTrainedAlgorithmicMedia" in image.info["xmp"]


def test_no_resolution_is_made_up_and_a_bmps_is_kept(tmp_path):
    write_image(tmp_path / "out.png", saved(Image.fromarray(RGB), "PNG").decode(), generated=True)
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
    assert ScanFile.of("slab", pyvips.Image.black(701, 600).tiffsave_buffer(pyramid=True, tile=True)).pages() == [0]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "JPEG2000", "PDF"])
def test_half_a_file_is_refused(kind):
    data = saved(Image.fromarray(cv2.resize(RGB, (300, 400))), kind).open().read()
    with pytest.raises(TabenError, match=r"^half: .*broken"):
        ScanFile.of("half", data[: len(data) // 2]).decode()


def test_a_scan_past_the_limit_is_refused_from_its_header():
    data = saved(Image.fromarray(GREY), "PNG").open().read()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + data[24:29]
    with pytest.raises(TabenError, match="over the limit of 2,500 megapixels"):
        ScanFile.of("huge", data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:]).decode()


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


def test_jpeg_2000_keeps_its_profile_and_dpi():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()

    def box(kind, content):
        return (8 + len(content)).to_bytes(4) + kind + content

    data = saved(Image.fromarray(RGB), "JPEG2000").open().read()
    start, end = data.index(b"jp2h") - 4, data.index(b"jp2c") - 4
    resolution = box(b"res ", box(b"resc", struct.pack(">4H2B", 23622, 1, 23622, 1, 0, 0)))
    header = box(b"jp2h", data[start + 8 : start + 30] + box(b"colr", b"\2\0\0" + profile) + resolution)
    scan = ScanFile.of("a", data[:start] + header + data[end:]).decode()
    assert (scan.profile, round(scan.dpi[0])) == (profile, 600)
    assert np.abs(scan.pixels.astype(int) - RGB).max() <= 1


@pytest.mark.parametrize("turned", [False, True])
def test_a_pdfs_own_scan_is_taken_unless_the_page_shows_it_otherwise(tmp_path, turned):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    pixels = cv2.resize(RGB[:9, :9], (300, 300))
    write_pdf(path := tmp_path / "a.pdf", Scan(pixels, (400, 400), profile), "", generated=False)
    writer = PdfWriter(clone_from=path)
    writer.pages[0].rotate(180 * turned)
    writer.write(path)
    scan = ScanFile.read(path).decode()
    assert (scan.profile, round(scan.dpi[0])) == (None if turned else profile, 400)
    assert np.abs(scan.pixels.astype(int) - np.rot90(pixels, 2 * turned)).mean() < 2
