import pytest

from lorewell.memory.core.models import load_encoder, pinned_model
from lorewell_indexer.index.index import Index
from lorewell_indexer.index.lookup import Filter
from lorewell_indexer.search.models import ModelFiles
from lorewell_indexer.search.query import Query
from support import write


class Folder:
    """A folder of Markdown and its index."""

    def __init__(self, root, cache):
        root.mkdir()
        self.root, self.cache, self.index = root, cache, Index(root, cache)

    def save(self, files):
        write(self.root, files)
        self.index.refresh()

    def find(self, text, encoder=None, limit=10, within=None, **options):
        found = self.index.search(Query(text, **options), within or Filter(), limit, encoder).found
        return [match.entry.path for match in found]

    def paths(self):
        return sorted(self.index.lookup.revisions(Filter()))

    def embed(self, encoder):
        count = 0
        while embedded := self.index.embed(encoder, 100):
            count += embedded
        return count


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "notes", tmp_path / "cache")


@pytest.fixture
def encoder(model_dir):
    return load_encoder(ModelFiles.under(pinned_model(), model_dir))
