import pytest

from distbn.api.jobs import collect
from distbn.errors import InputError
from distbn.storage.mirror import DirectoryMirror, mirror_directory
from distbn.storage.uri_storage import UriStorage


def test_collect_reads_mirrored_directory(tmp_path):
    run_directory, uri = tmp_path / "run", (tmp_path / "shared" / "my run").as_uri()
    with mirror_directory(run_directory, UriStorage(uri)):
        (run_directory / "checkpoint").mkdir(parents=True)
        (run_directory / "checkpoint" / "state.gz").write_bytes(b"verbatim")
        (run_directory / ".0123.tmp").write_bytes(b"partial")
        (run_directory / "progress.jsonl").touch()
    assert collect(uri, tmp_path / "collected") == ["checkpoint/state.gz", "progress.jsonl"]
    assert (
        UriStorage(f"{uri}/checkpoint/state.gz").download_file(tmp_path).read_bytes() == b"verbatim"
    )


def test_mirror_syncs_changes_and_deletions(tmp_path):
    run_directory, storage = tmp_path / "run", UriStorage((tmp_path / "copy").as_uri())
    run_directory.mkdir()
    for name in ("kept", "dropped"):
        (run_directory / name).write_text("old")
    mirror = DirectoryMirror(run_directory, storage)
    mirror.sync_files()
    assert storage.list_files() == ["dropped", "kept"]
    (run_directory / "dropped").unlink()
    (run_directory / "kept").write_text("newer")
    mirror.sync_files()
    assert (storage.list_files(), storage.read_file("kept")) == (["kept"], b"newer")


@pytest.mark.parametrize("relative_path", ["", "table.csv"])
def test_storage_rejects_location_with_unrelated_files(tmp_path, relative_path):
    (tmp_path / "table.csv").write_text("a,b\n")
    uri = (tmp_path / relative_path).as_uri()
    with pytest.raises(InputError, match="not an empty directory"):
        UriStorage(uri).create_empty_directory()
    with pytest.raises(InputError, match="Check the URI"):
        collect(uri, tmp_path / "collected")
    assert not (tmp_path / "collected").exists()


@pytest.mark.parametrize("uri_suffix", ["né #1 x.csv", "n%C3%A9%20%231%20x.csv"])
def test_storage_accepts_escaped_and_unescaped_uri(tmp_path, uri_suffix):
    (tmp_path / "né #1 x.csv").write_text("a,b\n")
    (tmp_path / "downloads").mkdir()
    copy = UriStorage(f"{tmp_path.as_uri()}/{uri_suffix}").download_file(tmp_path / "downloads")
    assert (copy.name, copy.read_text()) == ("né #1 x.csv", "a,b\n")


@pytest.mark.parametrize("secret", ["s3cr3t", "s3cr3t with spaces"])
def test_storage_error_omits_credentials(secret):
    with pytest.raises(InputError, match="nowhere://bucket/x") as error:
        UriStorage(f"nowhere://key:{secret}@bucket/x?signature={secret}")
    assert "s3cr3t" not in str(error.value)
