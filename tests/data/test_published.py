import dataclasses
import errno
import hashlib
import io
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import torch

import rbm_tutor as rt
from helpers import OUTSIDE_DATA
from rbm_tutor.data import published, sources


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RBM_TUTOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("RBM_TUTOR_DATA", raising=False)


@pytest.fixture
def real_sets(monkeypatch):
    monkeypatch.setenv("RBM_TUTOR_DATA", str(OUTSIDE_DATA))
    monkeypatch.setattr(
        sources.Original, "download", lambda file: pytest.skip(f"{file.name} is not here")
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.barrier.wait(timeout=30)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(self.server.length))
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Makes a local server the home of one of the published files."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.barrier, server.status = threading.Barrier(1), 200
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    def serve(name, content):
        file = getattr(published, name)
        url = f"http://127.0.0.1:{server.server_port}/{file.name}"
        md5 = hashlib.md5(content).hexdigest()
        monkeypatch.setattr(published, name, dataclasses.replace(file, url=url, md5=md5))
        server.content, server.length = content, len(content)
        return server

    yield serve
    server.shutdown()
    server.server_close()


# Each haplotype spells out its person's number in binary.
HAPLOTYPES = "".join(
    f"Real P{i}_{copy} {' '.join(f'{i:012b}')}\n" for i in range(2504) for copy in "AB"
).encode()


def people(data):
    return (data.x @ 2.0 ** torch.arange(11, -1, -1)).long()


def test_nobody_is_in_both_splits_of_the_genomes(serve, tmp_path):
    server = serve("GENOMES", HAPLOTYPES)
    train = rt.data.load("genomes")
    server.status = 404  # It is downloaded once.
    test = rt.data.load("genomes", "test")
    assert (len(train), len(test), train.y) == (4500, 500, None)
    assert (
        torch.cat([people(train), people(test)]).unique(return_counts=True)[1].tolist()
        == [2] * 2500
    )
    assert not set(people(train).tolist()) & set(people(test).tolist())

    panel = tmp_path / "cache" / "genomes" / published.PANEL
    lines = [f"P{i}\tGBR\t{published.POPULATIONS[i % 5]}\tmale" for i in range(2504)]
    panel.write_text("\n".join(["sample\tpop\tsuper_pop\tgender", *lines]))
    assert torch.equal(rt.data.load("genomes", "test").y, people(test) % 5)
    panel.write_text("\n".join(lines[:100]))
    with pytest.raises(ValueError, match="panel has no population for P"):
        rt.data.load("genomes")


@pytest.mark.parametrize("fault", ["wrong", "cut", "absent", "offline"])
def test_a_failed_download_says_what_to_put_where_and_leaves_nothing(fault, serve, tmp_path):
    server = serve("GENOMES", HAPLOTYPES)
    server.content = {"wrong": HAPLOTYPES[::-1], "cut": HAPLOTYPES[:999]}.get(fault, HAPLOTYPES)
    server.status = 404 if fault == "absent" else 200
    if fault == "offline":
        server.shutdown()
        server.server_close()
    with pytest.raises(ConnectionError, match=r"Put 805_SNP_1000G_real.hapt into .*cache.genomes"):
        rt.data.load("genomes")
    assert not list(tmp_path.glob("cache/genomes/*"))


def test_two_processes_can_fetch_at_once(serve, tmp_path):
    serve("GENOMES", HAPLOTYPES).barrier = threading.Barrier(2)  # Neither is answered alone.
    code = "from rbm_tutor.data.sources import Original; "
    code += f"print(len({published.GENOMES!r}.content()))"
    runs = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in "ab"]
    assert [int(run.communicate(timeout=60)[0]) for run in runs] == [len(HAPLOTYPES)] * 2
    assert [p.read_bytes() for p in (tmp_path / "cache" / "genomes").iterdir()] == [HAPLOTYPES]


def test_losing_the_race_on_windows_is_no_failure(tmp_path, monkeypatch):
    def in_use(path, target):
        raise PermissionError(errno.EACCES, "in use")

    (scratch := tmp_path / "scratch").mkdir()
    (scratch / "file").touch()
    monkeypatch.setattr(Path, "replace", in_use)
    with pytest.raises(PermissionError):
        sources.publish(scratch / "file", tmp_path)
    (tmp_path / "file").touch()
    sources.publish(scratch / "file", tmp_path)


def test_a_zipped_copy_is_used_and_checked(serve, tmp_path, monkeypatch):
    serve("GENOMES", HAPLOTYPES).status = 404
    monkeypatch.setenv("RBM_TUTOR_DATA", str(tmp_path))
    (tmp_path / "genomes").mkdir()

    def load(content):
        name = published.GENOMES.name
        with zipfile.ZipFile(tmp_path / "genomes" / f"{name}.zip", "w") as archive:
            archive.writestr(name, content)
        return rt.data.load("genomes")

    assert len(load(HAPLOTYPES)) == 4500
    with pytest.raises(ValueError, match=r"hapt.zip is damaged"):
        load(HAPLOTYPES[:-1])


def test_silhouettes_are_upright_with_the_object_as_one(serve):
    arrays = {"classnames": np.array(["a", "b", "c"], object)}
    for label, part in enumerate(("train", "val", "test"), 1):
        pixels = np.ones((2, 784), np.uint8)
        pixels[:, 28 * label] = 0  # the top of a column
        arrays |= {f"{part}_data": pixels, f"{part}_labels": np.full((2, 1), label, np.uint8)}
    scipy.io.savemat(file := io.BytesIO(), arrays)
    serve("SILHOUETTES", file.getvalue())
    for split, labels in (("train", [0, 0, 1, 1]), ("test", [2, 2])):
        data = rt.data.load("silhouettes", split)
        assert (sorted(data.y.tolist()), data.label_names) == (labels, ("a", "b", "c"))
        assert torch.equal(data.x, torch.eye(784)[data.y + 1])


def test_the_whole_of_cifar_comes_in_order_with_channels_last(serve):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, label in (("data_batch_2", 2), ("test_batch", 9), ("data_batch_1", 1)):
            record = bytearray([label] + [0] * 3072)
            record[1 + 1024 + 32 * 5 + label] = 255  # green, in row 5
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}.bin")
            member.size = len(record)
            archive.addfile(member, io.BytesIO(record))
    serve("CIFAR10", file.getvalue())
    data = rt.data.load("cifar10")
    assert data.x.view(-1, *data.image_shape).nonzero().tolist() == [[0, 5, 1, 1], [1, 5, 2, 1]]
    assert (data.y.tolist(), data.x.max()) == ([1, 2], 1)
    assert rt.data.load("cifar10", "test").y.tolist() == [9]


def test_the_real_genomes_cluster_by_continent(real_sets):
    train, test = rt.data.load("genomes"), rt.data.load("genomes", "test")
    assert (train.x.shape, test.x.shape) == ((4500, 805), (500, 805))
    if train.y is None:
        pytest.skip("the panel of populations is not here")
    centres = torch.stack([train.x[train.y == i].mean(0) for i in range(5)])
    assert (torch.cdist(test.x, centres).argmin(1) == test.y).float().mean() > 0.8  # chance: 0.26


def test_the_real_silhouettes_have_aeroplanes_that_lie_flat(real_sets):
    train = rt.data.load("silhouettes")
    assert (len(train), len(rt.data.load("silhouettes", "test"))) == (6364, 2307)
    plane = train.x[train.y == train.label_names.index("Airplanes Side 2")].mean(0).view(28, 28)
    assert plane[14].mean() > 0.7 > 0.5 > plane[:, 14].mean()


def test_the_real_cifar_begins_with_its_frog(real_sets):
    data = rt.data.load("cifar10")
    assert [data.label_names[i] for i in data.y[:4]] == ["frog", "truck", "truck", "deer"]
    assert (255 * data.x[0, :3]).round().tolist() == [59, 62, 63]
