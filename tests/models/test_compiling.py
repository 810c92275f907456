import numba

from winnow.models.compiling import compiled


def doubled(x):
    return 2 * x


def test_a_loop_runs_although_its_copy_on_disk_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert compiled()(doubled)(2) == 4
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert compiled()(doubled)(3) == 6
