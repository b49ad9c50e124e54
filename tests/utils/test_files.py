import errno
import os
import stat
import sys
from types import SimpleNamespace

import pytest

from graph_al.utils import files


def write(path):
    with files.durable_write(path) as temporary:
        temporary.write_text("kept")


def fail_on_folders(monkeypatch, code):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize("code", [errno.EINVAL, errno.ENOTSUP])
def test_a_file_system_need_not_sync_folders(tmp_path, monkeypatch, code):
    fail_on_folders(monkeypatch, code)
    write(tmp_path / "file")
    assert (tmp_path / "file").read_text() == "kept"


def test_a_failing_disk_is_reported(tmp_path, monkeypatch):
    fail_on_folders(monkeypatch, errno.EIO)
    with pytest.raises(OSError, match="Input/output"):
        write(tmp_path / "file")


def test_macos_flushes_the_drive(tmp_path, monkeypatch):
    commands = []
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, command: commands.append(command))
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    write(tmp_path / "file")
    assert commands == [51, 51]  # the file and its folder
