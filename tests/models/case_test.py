"""A case's cache holds only whole cases."""

import pytest

from models.zoo.case import Case


def test_an_interrupted_export_is_not_cached(tmp_path, monkeypatch):
    def fail_halfway(path):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    case = Case("broken", fail_halfway)

    with pytest.raises(KeyboardInterrupt):
        case.prepare()
    assert list(case.folder.parent.iterdir()) == []
