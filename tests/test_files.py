import errno
import os
import random
import subprocess
import sys
import time

import pytest

from harken import HarkenError
from harken.files import check_writable, read_text, write_whole

SIZE = 2_000_000


def test_a_killed_save_leaves_a_whole_file(tmp_path):
    code = (
        "import itertools, pathlib, sys; from harken.files import write_whole\n"
        "for n in itertools.count():\n"
        f"    write_whole(pathlib.Path(sys.argv[1]), bytes([n % 256]) * {SIZE}); print(flush=True)"
    )
    path, rng = tmp_path / "model", random.Random(0)
    for _ in range(8):
        with subprocess.Popen([sys.executable, "-c", code, path], stdout=subprocess.PIPE) as saver:
            saver.stdout.readline()
            time.sleep(rng.uniform(0, 0.02))
            saver.kill()
        content = path.read_bytes()
        assert content == content[:1] * SIZE != b""


def test_a_write_that_runs_out_of_room_leaves_the_old_file(tmp_path):
    resource = pytest.importorskip("resource")
    path = tmp_path / "model"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (SIZE // 2, limits[1]))
    try:
        with pytest.raises(HarkenError, match="model: file too large"):
            write_whole(path, bytes(SIZE))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_disk_that_reports_being_full_late_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "model"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HarkenError, match="model: no space left"):
        write_whole(path, b"new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_links_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_whole(link, b"new")
    assert (real.read_text(), real.stat().st_mode & 0o777, link.is_symlink()) == (
        "new",
        0o600,
        True,
    )


def test_checking_writes_nothing_and_finds_a_file_in_the_way(tmp_path):
    check_writable(tmp_path / "model")
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(HarkenError, match="model: not a directory"):
        check_writable(tmp_path / "file" / "model")


def test_text_is_utf8_of_bounded_size(tmp_path):
    path = tmp_path / "text"
    path.write_bytes("\ufeffą\r\nb\rc".encode())
    assert read_text(path, max_bytes=20) == "ą\nb\nc"
    with pytest.raises(HarkenError, match="larger than the limit"):
        read_text(path, max_bytes=5)
    for encoding in ("utf-16", "cp1257"):
        path.write_text("ą", encoding)
        with pytest.raises(HarkenError, match="save it as UTF-8"):
            read_text(path, max_bytes=20)
