"""Passage vectors in one memory-mapped file, found by the hash of the passage's content.

The file only grows, until it is compacted. A row holds a vector as int8 and as sign bits: a
scan of the bits picks the few thousand rows that are worth scoring.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorewell_indexer.locks import locked
from lorewell_indexer.search.encoder import Vector

Keys = NDArray[np.uint64]
Rows = NDArray[np.int64]
_EXACT_ROWS = 1500
_SPARE_ROWS = 32
_SLICE = 4096
_SCANNED_ROWS = 16_384  # at a time, so that the work stays in the processor's cache


@dataclass(frozen=True)
class Matrix:
    """The rows of the file at one moment."""

    identity: tuple[int, int]
    records: NDArray[Any]
    signs: Keys  # one line for each 64 dimensions
    sorted_keys: Keys
    order: Rows

    def rows(self, keys: Keys) -> Rows:
        """The row of each key, or -1."""
        if not len(self.order):
            return np.full(len(keys), -1, np.int64)
        at = np.minimum(np.searchsorted(self.sorted_keys, keys), len(self.order) - 1)
        return np.where(self.sorted_keys[at] == keys, self.order[at], -1)

    def vectors(self, rows: Rows) -> Vector:
        codes = self.records["code"][rows].astype(np.float32)
        return np.asarray(codes * self.records["scale"][rows, None], np.float32)

    def cosines(self, rows: Rows, vector: Vector) -> Vector:
        # einsum, unlike BLAS, starts no threads.
        products = np.einsum("ij,j->i", self.records["code"][rows], vector)
        return np.asarray(products * self.records["scale"][rows], np.float32)

    def promising(self, rows: Rows, vector: Vector) -> Rows:
        """Positions in `rows` that include those nearest to the vector."""
        wanted = max(_EXACT_ROWS, len(rows) // 100)
        if len(rows) <= wanted:
            return np.arange(len(rows))
        distance = np.empty(self.signs.shape[1], np.uint16)
        sought = _signs(vector)[:, None]
        for start in range(0, len(distance), _SCANNED_ROWS):
            part = slice(start, start + _SCANNED_ROWS)
            np.bitwise_count(self.signs[:, part] ^ sought).sum(0, np.uint16, distance[part])
        distance = distance[rows]
        cutoff = np.partition(distance, wanted - 1)[wanted - 1]
        return np.flatnonzero(distance <= cutoff)[: 2 * wanted]


class VectorStore:
    def __init__(self, folder: Path, fingerprint: str, dimensions: int) -> None:
        self.folder = folder
        self.file = folder / f"{fingerprint}.vectors"
        self._record = np.dtype(
            [
                ("key", "<u8"),
                ("check", "<u8"),
                ("signs", "<u8", (-(-dimensions // 64),)),
                ("scale", "<f4"),
                ("code", "i1", (dimensions,)),
            ]
        )
        self._matrix = self._empty()

    def matrix(self) -> Matrix:
        """The current rows. Only those added since the last call are read."""
        known = self._matrix
        try:
            with self.file.open("rb") as stream:
                seen = os.fstat(stream.fileno())
                identity = (seen.st_ino, seen.st_size // self._record.itemsize)
                if identity == known.identity or not identity[1]:
                    return known if identity[1] else self._empty()
                records = np.asarray(np.memmap(stream, self._record, "r", shape=identity[1]))
        except FileNotFoundError:
            return self._empty()
        if identity[0] != known.identity[0] or identity[1] < known.identity[1]:
            known = self._empty()
        start = known.identity[1]
        new = records[start:]
        sound = np.flatnonzero(new["check"] == _checks(new))
        order = sound[np.argsort(new["key"][sound])]
        keys = new["key"][order]
        at = np.searchsorted(known.sorted_keys, keys)
        self._matrix = matrix = Matrix(
            identity,
            records,
            np.ascontiguousarray(np.concatenate([known.signs, new["signs"].T], axis=1)),
            np.insert(known.sorted_keys, at, keys),
            np.insert(known.order, at, order + start),
        )
        return matrix

    def add(self, keys: Sequence[int], vectors: Sequence[Vector]) -> None:
        records = np.zeros(len(keys), self._record)
        values = np.array(vectors, np.float32)
        records["key"] = keys
        records["scale"] = np.maximum(np.abs(values).max(axis=1), 1e-9) / 127
        records["code"] = np.rint(values / records["scale"][:, None])
        records["signs"] = _signs(values)
        records["check"] = _checks(records)
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder), self.file.open("ab") as stream:
            # A crash may have left part of a row.
            stream.truncate(stream.tell() - stream.tell() % self._record.itemsize)
            stream.write(records.tobytes())

    def compact(self, live: Keys, always: bool = False) -> None:
        """Delete other models' vectors, and those of old passages once they are a fifth of all."""
        if not self.file.exists():
            return
        with locked(self.folder):
            for other in self.folder.iterdir():
                if other != self.file:
                    other.unlink()
            matrix = self.matrix()
            if not always and len(matrix.records) <= len(live) * 1.25 + _SPARE_ROWS:
                return
            rows = np.unique(matrix.rows(live))
            rows = rows[rows >= 0]
            with (fresh := self.file.with_suffix(".new")).open("wb") as stream:
                for start in range(0, len(rows), _SLICE):
                    stream.write(matrix.records[rows[start : start + _SLICE]].tobytes())
            fresh.replace(self.file)

    def _empty(self) -> Matrix:
        records = np.zeros(0, self._record)
        return Matrix((0, 0), records, records["signs"].T, records["key"], np.zeros(0, np.int64))


def _signs(vectors: Vector) -> Keys:
    padding = np.zeros((*vectors.shape[:-1], -vectors.shape[-1] % 64), bool)
    return np.packbits(np.concatenate([vectors > 0, padding], axis=-1), axis=-1).view("<u8")


def _checks(records: NDArray[Any]) -> Keys:
    """A checksum for each row. A damaged row fails it, and so counts as not yet embedded."""
    mixed = np.bitwise_xor.reduce(records["signs"], axis=1) ^ records["scale"].view("<u4")
    return np.asarray(~(mixed ^ records["key"]), np.uint64)
