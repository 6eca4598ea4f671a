import errno
import gzip
import os
import threading

import pytest

from distbn.errors import DistbnError, InputError
from distbn.formats import files
from distbn.formats.files import (
    get_format_suffix,
    read_bytes,
    read_text,
    write_atomically,
    write_new_file,
)


def test_gzip_is_detected_by_content(tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(b"one ") + gzip.compress(b"two"))
    (tmp_path / "plain.gz").write_bytes(b"three")
    assert read_bytes(tmp_path / "packed") == b"one two"
    assert read_bytes(tmp_path / "plain.gz") == b"three"
    assert get_format_suffix("a.b.CSV.gz") == ".csv"


def test_read_bytes_accepts_fifo(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=(gzip.compress(b"content"),))
    writer.start()
    assert read_bytes(pipe) == b"content"
    writer.join()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (gzip.compress(bytes(range(128)))[:-9], "truncated"),
        (gzip.compress(b"text")[:-8] + bytes(8), "corrupt"),
        (b"one\ncaf\xe9", "not UTF-8, after 'caf'"),
    ],
)
def test_read_text_error_names_file_and_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    with pytest.raises(InputError, match=f"input.*{cause}"):
        read_text(tmp_path / "input")


def test_read_bytes_rejects_directory(tmp_path):
    with pytest.raises(InputError, match="directory"):
        read_bytes(tmp_path)


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
def test_size_limit_applies_to_decompressed_size(tmp_path, encode):
    (path := tmp_path / "zeros").write_bytes(encode(bytes(5000)))
    assert len(read_bytes(path, 5000)) == 5000
    with pytest.raises(InputError, match="exceeds the limit"):
        read_bytes(path, 4999)


def test_write_preserves_old_content_when_disk_full(tmp_path, monkeypatch):
    def raise_disk_full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "result", "first")
    write_atomically(tmp_path / "result", "second")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(DistbnError, match="No space left"):
        write_atomically(tmp_path / "result", "third")
    with pytest.raises(DistbnError, match="No space left"):
        write_new_file(tmp_path / "other", "third")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"result": "second"}


@pytest.mark.parametrize("has_race", [False, True])
def test_write_new_file_never_overwrites(tmp_path, monkeypatch, has_race):
    write_new_file(tmp_path / "out.gz", "first")
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    if has_race:
        monkeypatch.setattr(files, "validate_new_path", lambda path: None)
    for name in ("out.gz", "link"):
        with pytest.raises(InputError, match="exists already"):
            write_new_file(tmp_path / name, "second")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == b"first"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "out.gz"]
