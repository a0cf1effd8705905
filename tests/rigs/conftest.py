"""Fixtures that several files of rigs share."""

import pytest
from support.fixing import Bench, publish_all
from support.indexes import serve


@pytest.fixture
def stock(tmp_path_factory):
    return publish_all(tmp_path_factory.mktemp("stock"))


@pytest.fixture
def bench(tmp_path, stock, rig, gpuready, build_dir):
    with serve(stock) as server:
        yield Bench(tmp_path, rig("tools"), server, gpuready, build_dir / "gpuready")
        assert not server.strays
