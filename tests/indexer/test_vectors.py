import numpy as np

from lorewell_indexer.search.vectors import VectorStore


def test_the_scan_of_sign_bits_keeps_the_nearest_rows_wherever_they_lie(tmp_path):
    rng = np.random.default_rng(1)
    vectors = rng.standard_normal((40_000, 384), np.float32)
    sought, near = rng.standard_normal(384, np.float32), [0, 16_383, 16_384, 39_999]
    vectors[near] += sought
    store = VectorStore(tmp_path, "model", 384)
    store.add(range(len(vectors)), vectors)
    matrix, rows = store.matrix(), np.arange(len(vectors))
    kept = rows[matrix.promising(rows, sought)]
    assert len(kept) <= 3000
    assert sorted(kept[np.argsort(-matrix.cosines(kept, sought))[:4]]) == near
