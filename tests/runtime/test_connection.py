import sys
from types import SimpleNamespace

import pytest

from distbn.errors import InputError
from distbn.runtime.actors.connection import connect_to_cluster


def test_connect_names_versions_to_install_when_cluster_differs(monkeypatch):
    def raise_mismatch(*_, **__):
        raise RuntimeError("Version mismatch: The cluster was started with:\n    Ray: 2.0.0\n")

    exceptions = SimpleNamespace(AuthenticationError=PermissionError)
    fake_ray = SimpleNamespace(init=raise_mismatch, exceptions=exceptions, __version__="2.61.0")
    monkeypatch.setitem(sys.modules, "ray", fake_ray)
    expected = r"Ray: 2\.0\.0\nInstall Python 3\.\d+ and ray\[default\]==2\.61\.0 on every node"
    with pytest.raises(InputError, match=expected):
        connect_to_cluster("auto")
