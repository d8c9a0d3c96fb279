import dataclasses
import io
import json

import numpy as np
import pytest
from PIL import Image

from ttmrf_core import mrf
from ttmrf_core.mrf.grid import weighted_grid

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
GREY = PIXELS[..., 0]


def plain_energy(left, right, labels, form):
    left, right = left.astype(int), right.astype(int)
    rows, columns = labels.shape

    def distance(value, image, y, x, channel):
        around = [(image[y, x, channel] + image[y, np.clip(x + dx, 0, columns - 1), channel]) // 2 for dx in (-1, 0, 1)]
        return max(min(around) - value, value - max(around), 0)

    total = 0
    for y, x in np.ndindex(rows, columns):
        u = x - labels[y, x]
        differences = (
            min(distance(left[y, x, c], right, y, u, c), distance(right[y, u, c], left, y, x, c)) for c in range(3)
        )
        total += min(sum(d**form.data_power for d in differences), form.data_cap) if u >= 0 else form.data_cap
        for v, w in ((y + 1, x), (y, x + 1)):
            if v < rows and w < columns:
                flat = ((left[y, x] - left[v, w]) ** 2).sum() < form.flat_below
                jump = min(abs(labels[y, x] - labels[v, w]) ** form.power, form.cap)
                total += form.weight * (form.flat_factor if flat else 1) * jump
    return total


@pytest.mark.parametrize("name", mrf.STEREO_ENERGIES)
def test_energy_matches_a_plain_loop(name):
    random = np.random.default_rng(1)
    left, right = random.integers(100, 125, (2, 6, 12, 3))
    labels = random.integers(0, 5, (6, 12))
    assert mrf.stereo(left, right, name).energy(labels) == plain_energy(left, right, labels, mrf.STEREO_ENERGIES[name])


@pytest.mark.parametrize("scene", ["tsukuba", "venus"])
def test_energy_matches_the_middlebury_benchmark(reference, scene):
    folder = reference / "stereo"
    expected = json.loads((folder / "reference.json").read_text())[scene]
    model = mrf.stereo(folder / f"{scene}_left.png", folder / f"{scene}_right.png", energy=scene)
    grid = weighted_grid(model, "a test")
    assert list(grid.unary.shape) == expected["rows_cols_labels"]
    assert grid.unary.sum() == expected["sum_of_unary_costs"]
    assert grid.left.sum() + grid.above.sum() == expected["sum_of_edge_weights"]
    best = np.asarray(Image.open(folder / f"{scene}_best_labels.png"))
    assert model.energy(best) == expected["energy_of_best_labels_png"]


@pytest.mark.parametrize(
    ("name", "saved", "expected"),
    [
        ("colour.png", PIXELS, PIXELS),
        ("Фото слева.PNG", PIXELS, PIXELS),
        ("colour.ppm", PIXELS, PIXELS),
        ("colour.bmp", PIXELS, PIXELS),
        ("colour.tiff", PIXELS, PIXELS),
        ("alpha.png", np.dstack([PIXELS, GREY]), PIXELS),
        ("grey.pgm", GREY, np.dstack([GREY] * 3)),
        ("grey_alpha.png", PIXELS[..., :2], np.dstack([GREY] * 3)),
        ("deep.png", GREY.astype(np.uint16) * 257, np.dstack([GREY] * 3)),
        ("deep.pgm", GREY.astype(np.uint16) * 257, np.dstack([GREY] * 3)),
    ],
)
def test_an_image_reads_the_same_however_it_was_saved(tmp_path, name, saved, expected):
    Image.fromarray(saved).save(tmp_path / name)
    assert np.array_equal(mrf.read_image(tmp_path / name), expected)


def test_a_cameras_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "turned.png", exif=exif)
    assert np.array_equal(mrf.read_image(tmp_path / "turned.png"), PIXELS)


def test_bad_files_are_named(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:70])
    (tmp_path / "text.png").write_text("no picture")
    Image.new("1", (5000, 5000)).save(tmp_path / "huge.png")
    for name, cause in {"cut": "truncated", "text": "identify", "huge": "limit", "absent": "No such file"}.items():
        with pytest.raises(ValueError, match=f"{name}.png.*{cause}"):
            mrf.read_image(tmp_path / f"{name}.png")


def test_bad_pairs_are_refused():
    with pytest.raises(ValueError, match="5 rows and 7 columns, but the right one has 5 and 6"):
        mrf.stereo(PIXELS, PIXELS[:, 1:])
    with pytest.raises(ValueError, match="integers from 0 to 255"):
        mrf.stereo(PIXELS / 255, PIXELS / 255)
    with pytest.raises(ValueError, match="'tsukuba', 'venus', 'teddy'"):
        mrf.stereo(PIXELS, PIXELS, energy="cones")
    with pytest.raises(ValueError, match="scale the images down"):
        mrf.stereo(*np.zeros((2, 700, 700), np.uint8), dataclasses.replace(mrf.STEREO_ENERGIES["teddy"], labels=256))


def saved(levels, kind):
    Image.fromarray(levels).save(file := io.BytesIO(), kind, quality=100, subsampling=0)
    return file.getvalue()


def test_an_image_can_be_given_as_bytes():
    assert np.array_equal(mrf.read_image(saved(PIXELS, "PNG")), PIXELS)
    assert np.abs(mrf.read_image(saved(PIXELS, "JPEG")) - PIXELS).max() <= 4
    assert np.array_equal(
        mrf.read_image(b"P6 7 5 65535\n" + (PIXELS.astype(int) * 257).astype(">u2").tobytes()), PIXELS
    )
    assert mrf.read_image(b"P2\r\n# typed\r\n2 1\r\n255\r\n0 200\r\n").tolist() == [[[0] * 3, [200] * 3]]
    for content in (b"", b"no picture", saved(PIXELS, "GIF")):
        with pytest.raises(ValueError, match=r"^cannot read the image: cannot identify it as PNG"):
            mrf.read_image(content)


@pytest.mark.parametrize(
    ("store", "kind", "scale"),
    [
        (lambda d: (8 * d).astype(np.uint8), "PNG", 8),
        (lambda d: (8 * d).astype(np.uint8), "PPM", 8),
        (lambda d: np.dstack([8 * d] * 3).astype(np.uint8), "PNG", 8),
        (lambda d: np.dstack([8 * d, d]).astype(np.uint8), "PNG", 8),
        (lambda d: (256 * d).astype(np.uint16), "PNG", 256),
        (lambda d: (256 * d).astype(np.uint16), "PPM", 256),
        (lambda d: np.where(d, d, np.inf).astype(np.float32), "PPM", 1),
    ],
)
def test_a_ground_truth_reads_the_same_however_it_was_saved(store, kind, scale):
    found = mrf.read_disparities(saved(store(np.array([[0, 1.5], [19.125, 4]])), kind), scale)
    np.testing.assert_array_equal(found, [[np.nan, 1.5], [19.125, 4]])


def test_a_ground_truth_that_would_be_misread_is_refused():
    with pytest.raises(ValueError, match="in colour"):
        mrf.read_disparities(saved(PIXELS, "PNG"))
    with pytest.raises(ValueError, match="16 bits and several channels"):
        mrf.read_disparities(b"P6 1 1 65535\n" + b"\1\2" * 3)


def test_bad_pixels_are_counted_among_the_known():
    truth = np.array([[np.nan, 1.5], [3, 4]])
    assert mrf.bad_pixels([9, 3, 4, 4], truth) == pytest.approx(1 / 3)
    with pytest.raises(ValueError, match="shape"):
        mrf.bad_pixels([1, 2], truth)


@pytest.mark.parametrize("block", [4, 8])
def test_the_motorcycles_truth_aligns_its_photographs(block):
    (left, right), truth = mrf.motorcycle(block), mrf.motorcycle_truth(block)
    y, x = np.nonzero(np.isfinite(truth))
    errors = [np.abs(left[y, x] - right[y, x - truth[y, x].round().astype(int) - off]).mean() for off in (-1, 0, 1)]
    assert errors[1] < 0.8 * min(errors[::2])
