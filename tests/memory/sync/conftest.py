import pytest

from support.machines import Machine, bare, converge


@pytest.fixture
def remote(tmp_path):
    return bare(tmp_path / "remote.git")


@pytest.fixture
def pair(tmp_path, remote):
    """Two machines that each ran `init`, and have not synced yet."""
    return Machine(tmp_path / "a", remote), Machine(tmp_path / "b", remote)


@pytest.fixture
def sharing(pair):
    """Gives the pair these files in common."""

    def share(files):
        pair[0].write(files)
        converge(*pair)
        return pair

    return share
