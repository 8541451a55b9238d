import gzip
import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from PIL import Image

from rbm_tutor.data import limits, load

ROWS = np.array([[0, 1, 1], [1, 0, 0]])
PICTURES = np.arange(0, 240, 10, np.uint8).reshape(2, 3, 4)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def idx(array, kind=8):
    return (
        bytes([0, 0, kind, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
    )


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("arrays") / "file"

    def read(content, *arguments, **options):
        path.write_bytes(content)
        return load(path, *arguments, **options)

    return read


@seeded
@given(
    hnp.arrays(
        hnp.boolean_dtypes() | hnp.integer_dtypes() | hnp.floating_dtypes(),
        hnp.array_shapes(min_dims=2, max_dims=2),
        elements=st.booleans(),
    ),
    st.sampled_from([npy, lambda a: npy(np.asfortranarray(a)), lambda a: npz(anything=a)]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_any_array_of_numbers_is_read_back(read, array, save, pack):
    assert read(pack(save(array))).x.tolist() == array.tolist()


@seeded
@given(st.sampled_from([npy(PICTURES), npz(x=PICTURES), idx(PICTURES)]), st.data())
def test_a_file_cut_anywhere_is_refused(read, content, data):
    with pytest.raises(ValueError, match=r"file: (It|Line|data) "):
        read(content[: data.draw(st.integers(0, len(content) - 1))])


def test_only_images_of_bytes_are_scaled(read):
    for save in (npy, idx):
        data = read(save(PICTURES))
        assert data.image_shape == (3, 4)
        np.testing.assert_allclose(data.x, PICTURES.reshape(2, 12) / 255, rtol=1e-6)
        assert read(save(PICTURES % 20 // 10)).x.unique().tolist() == [0, 1]
        assert read(save(PICTURES.reshape(2, 12))).x.max() == 230
    assert read(idx((ROWS / 2).astype(">f4"), 13)).x.tolist() == (ROWS / 2).tolist()


def test_an_archive_has_splits_and_labels(read):
    content = npz(X_train=ROWS, y_train=[[4], [2]], test_images=1 - ROWS, test_labels=["b", "a"])
    train, test = read(content), read(content, "test")
    assert (train.x.tolist(), train.y.tolist()) == (ROWS.tolist(), [4, 2])
    assert (test.x.tolist(), test.y.tolist()) == ((1 - ROWS).tolist(), [1, 0])
    assert read(content, label=False).y is None
    assert read(npz(a=ROWS, b=[5, 6]), key="a", label="b").y.tolist() == [5, 6]


@pytest.mark.filterwarnings("error")
def test_an_array_that_could_be_the_labels_is_pointed_out(read):
    content = npz(x=ROWS, phase=[1, 0], side=3, couplings=np.eye(3))
    with pytest.warns(UserWarning, match="label='phase'") as caught:
        assert read(content).y is None
    assert len(caught) == 1
    assert read(content, label="phase").y.tolist() == [1, 0]
    assert read(content, label=False).y is read(npz(x_train=ROWS, x_test=ROWS)).y is None


def test_black_is_zero_in_a_bitmap_too(tmp_path):
    (tmp_path / "a.pbm").write_text("P1\n3 1\n1 0 0\n")  # The format's own 1 is black.
    assert load(tmp_path / "a.pbm").x.tolist() == [[0, 1, 1]]


def test_labels_come_from_a_file_or_a_column(read, tmp_path):
    images = tmp_path / "my-images-idx3-ubyte"
    images.write_bytes(idx(PICTURES))
    assert load(images).y is None
    (tmp_path / "my-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(np.uint8([7, 3]))))
    assert load(images).y.tolist() == [7, 3]
    np.save(tmp_path / "y.npy", [1, 2])
    assert load(images, label="y.npy").y.tolist() == [1, 2]
    records = np.array([(0, 1, 4), (1, 1, 3)], [("a", int), ("b", float), ("label", int)])
    for data in (read(npy(records)), read(npy([[0, 1, 4], [1, 1, 3]]), label=-1)):
        assert (data.x.tolist(), data.y.tolist()) == ([[0, 1], [1, 1]], [4, 3])


def huge_npy():
    header = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 784)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (npz(a=ROWS, b=ROWS), {}, r"\['a', 'b'\].*key="),
        (npz(x=ROWS), {"split": "test"}, "is the test data"),
        (npz(x_test=ROWS), {}, "is the train data"),
        (npz(x=ROWS), {"key": "z"}, "key='z' is not one of"),
        (npz(x=ROWS, y=[1, 2, 3]), {}, "2 examples, but labels of shape"),
        (npy(ROWS), {"split": "test"}, "no test part"),
        (npy(ROWS), {"size": 4}, "are for images"),
        (npy(ROWS), {"header": True}, "does not apply"),
        (npy(ROWS * np.nan), {}, "NaN"),
        (npy(ROWS[:0]), {}, "at least one row"),
        (npy(ROWS) * 2, {}, "goes on after"),
        (huge_npy(), {}, "GiB of memory"),
        (zipped("x.npy", huge_npy()), {}, "GiB of memory"),
        (b"\0\0\x08\x03" + b"\xff" * 12, {}, "GiB of memory"),
        (zipped("xl/workbook.xml", ""), {}, "workbook as CSV"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else None,
)
def test_a_bad_array_says_why(content, options, message, read):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_no_file_runs_code(read, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    objects = np.array([Trap()])
    torch.save(objects, saved := io.BytesIO())
    files = [npy(objects), npz(x=objects), npz(x=ROWS, y=objects), pickle.dumps(objects)]
    for content in (*files, saved.getvalue()):
        with pytest.raises(ValueError, match=r"could run code|without NumPy arrays"):
            read(content)
    assert not (tmp_path / "sprung").exists()


def put(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (Image.new("L", (4, 2), image) if isinstance(image, int) else image).save(path, **options)


def shades(data):
    return (255 * data.x[:, 0]).round().tolist()


def test_sub_folders_are_labels_and_strays_are_passed_over(tmp_path):
    for name, shade in {"dog/10.PNG": 3, "dog/2.bmp": 2, "cat/deep/a.Tiff": 1}.items():
        put(tmp_path / name, shade)
    put(tmp_path / ".ipynb_checkpoints" / "a.png", 9)
    for stray in ("README.txt", "dog/Thumbs.db", "dog/._2.png"):
        (tmp_path / stray).write_text("stray")
    data = load(tmp_path)
    assert (shades(data), data.image_shape) == ([1, 2, 3], (2, 4))
    assert (data.y.tolist(), data.label_names) == ([0, 1, 1], ("cat", "dog"))
    assert load(tmp_path / "dog").y is None
    assert shades(load(tmp_path / "dog" / "2.bmp")) == [2]
    put(tmp_path / "loose.png", 4)
    with pytest.raises(ValueError, match=r"loose.png is not.*label=False"):
        load(tmp_path)
    assert shades(load(tmp_path, label=False)) == [1, 2, 3, 4]


def test_a_label_means_the_same_in_both_splits(tmp_path):
    for name in (
        "a/train/cat",
        "a/train/dog",
        "a/Test/dog",
        "b/2",
        "b/10",
        "c/training",
        "c/testing",
    ):
        put(tmp_path / name / "1.png", 0)
    assert load(tmp_path / "a", "test").y.tolist() == [1]
    assert load(tmp_path / "b").y.tolist() == [2, 10]
    assert (len(load(tmp_path / "c")), load(tmp_path / "c", "test").y) == (1, None)
    with pytest.raises(ValueError, match="no sub-folders train and test"):
        load(tmp_path / "b", "test")


def test_trains_are_a_class_among_other_vehicles(tmp_path):
    for name in ("bus", "car", "train"):
        put(tmp_path / name / "1.png", 0)
    assert load(tmp_path).label_names == ("bus", "car", "train")


def test_modes_are_read_as_a_viewer_shows_them(tmp_path):
    palette = Image.new("P", (1, 1))
    palette.putpalette([51, 51, 51])
    cases = [
        (Image.new("1", (1, 1), 1), 255),
        (Image.fromarray(np.uint16([[51 * 257]])), 51),
        (Image.new("F", (1, 1), 0.2), 51),
        (palette, 51),
        (Image.new("RGB", (1, 1), (51, 51, 51)), 51),
        (Image.new("CMYK", (1, 1), (0, 0, 0, 255)), 0),
        (Image.new("RGBA", (1, 1), (9, 0, 0, 0)), 255),
        (Image.new("LA", (1, 1), (0, 204)), 51),
    ]
    for i, (image, _) in enumerate(cases):
        put(tmp_path / f"{i}.tif", image)
    put(tmp_path / "8.png", palette, transparency=0)
    expected = [shade for _, shade in cases] + [255]
    assert (shades(load(tmp_path)), load(tmp_path).image_shape) == (expected, (1, 1))
    assert load(tmp_path, color=True).image_shape == (1, 1, 3)
    put(tmp_path / "4a.png", Image.new("RGB", (1, 1), "red"))
    colours = [[shade] * 3 for shade in expected]
    assert (255 * load(tmp_path).x).round().tolist() == [*colours[:5], [255, 0, 0], *colours[5:]]
    assert shades(load(tmp_path, color=False))[5] == round(0.299 * 255)


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # To be shown, it is turned clockwise.
    stored = np.kron(np.uint8([[255, 0, 0], [0, 0, 0]]), np.ones((8, 8), np.uint8))
    put(tmp_path / "a.JPG", Image.fromarray(stored), exif=exif)
    data = load(tmp_path)
    assert data.x.view(data.image_shape).round().tolist() == (np.rot90(stored, -1) / 255).tolist()


def test_size_crops_around_the_centre_and_averages(tmp_path, read):
    wide = np.zeros((16, 48), np.uint8)
    wide[::2, 12:36:2] = wide[1::2, 13:36:2] = 200
    put(tmp_path / "wide.png", Image.fromarray(wide))
    put(tmp_path / "tall.png", Image.fromarray(wide.T))
    with pytest.raises(ValueError, match=r"wide.png has .*\(16, 48\).*Pass size"):
        load(tmp_path)
    colour = npy(np.stack([wide] * 3, -1)[None])
    for data in (load(tmp_path, size=4), read(colour, size=4, color=False)):
        assert data.image_shape == (4, 4)
        np.testing.assert_allclose(255 * data.x, 100, atol=4)
    assert load(tmp_path, size=(2, 6)).image_shape == (2, 6)
    assert read(colour, size=(2, 6)).image_shape == (2, 6, 3)


def test_a_named_set_can_be_resized():
    whole, small = load("mnist-10k", "test"), load("mnist-10k", "test", size=14)
    torch.testing.assert_close(small.x.mean(1), whole.x.mean(1), atol=2e-3, rtol=0)
    assert (small.image_shape, small.y.tolist()) == ((14, 14), whole.y.tolist())


def test_a_bad_folder_says_why(tmp_path, monkeypatch):
    def refused(message, **options):
        with pytest.raises(ValueError, match=message):
            load(tmp_path, **options)

    refused("no images")
    put(tmp_path / "a.png", 0)
    refused("size must be at least 1", size=0)
    refused("smaller size", size=10**6)
    (tmp_path / "b.png").write_bytes((tmp_path / "a.png").read_bytes()[:45])
    refused("b.png cannot be read")
    Image.new("I", (4, 2), 200).save(tmp_path / "b.png", "TIFF")  # 32 bits have no usual white.
    refused("neither of 8 or 16 bits")
    frames = [Image.new("L", (4, 2), shade) for shade in (0, 255)]
    put(tmp_path / "b.png", frames[0], save_all=True, append_images=frames[1:])
    refused("several frames")
    (tmp_path / "b.png").rename(tmp_path / "b.HEIC")
    refused("b.HEIC is in a format that is not read")
    (tmp_path / "b.HEIC").unlink()
    monkeypatch.setattr(limits, "MOST_VALUES", 7)
    refused("smaller size")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 5)
    refused("exceeds limit")
