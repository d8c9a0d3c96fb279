"""Pictures as cameras and programs save them, and as downloads damage them."""

import io
from random import Random

import numpy as np
import pytest
from PIL import Image

from ttmrf_core import mrf

COLOUR = np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8).repeat(8, 0).repeat(8, 1)
GREY = COLOUR[..., 0]
PICTURE, TURNED = Image.fromarray(COLOUR), Image.Exif()
TURNED[274] = 6
SIDEWAYS, FINE = PICTURE.transpose(Image.Transpose.ROTATE_90), {"quality": 100, "subsampling": 0}


def saved(image, kind, **options):
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


FILES = {
    "palette": saved(PICTURE.quantize(), "PNG", transparency=bytes([9, 200])),
    "progressive": saved(PICTURE, "JPEG", progressive=True, **FINE),
    "for print": saved(PICTURE.convert("CMYK"), "JPEG", **FINE),
    "from a phone": saved(SIDEWAYS, "MPO", save_all=True, append_images=[PICTURE], exif=TURNED, **FINE),
    "turned TIFF": saved(SIDEWAYS, "TIFF", exif=TURNED),
    "bitmap": saved(PICTURE, "BMP"),
    "typed PPM": f"P3\r\n# a note\r\n32 24\r\n255\r\n{' '.join(map(str, COLOUR.ravel()))}".encode(),
    "grey, big-endian": saved((GREY.astype(np.uint16) * 257).astype(">u2"), "TIFF"),
    "grey, 12 bits": b"P5 32 24 4095\n" + (GREY.astype(int) * 4095 // 255).astype(">u2").tobytes(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_picture_reads_the_same_however_it_was_saved(name):
    assert np.abs(mrf.read_image(FILES[name]) - (GREY[..., None] if "grey" in name else COLOUR)).max() <= 2


@pytest.mark.parametrize(("dtype", "kind"), [(np.uint16, "PNG"), (np.int32, "TIFF")])
def test_8_bit_levels_in_a_deeper_file_are_not_read_as_black(dtype, kind):
    with pytest.raises(ValueError, match="no level above 255"):
        mrf.read_image(saved(GREY.astype(dtype), kind))


@pytest.mark.filterwarnings("ignore:::PIL")
def test_a_damaged_file_is_read_or_refused():
    random, problems = Random(0), set()
    for _ in range(1500):
        content = bytearray(random.choice([FILES["turned TIFF"], FILES["from a phone"], *FILES.values()]))
        content[random.randrange(200)] = random.choice([0, 1, 2, 5, 255])
        try:
            random.choice([mrf.read_image, mrf.read_disparities])(bytes(content))
        except ValueError as error:
            problems.add(str(error).rpartition(": ")[2])
    assert "the file is damaged" in problems
