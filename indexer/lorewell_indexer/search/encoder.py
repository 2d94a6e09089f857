"""Runs the ONNX sentence model."""

import os
import threading
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from lorewell_indexer.search.models import NO_RUNTIME, ModelError, ModelFiles, has_runtime
from lorewell_indexer.search.word_tables import read_table

Vector = NDArray[np.float32]
_QUERY_TOKENS = 96
_CHARS_PER_TOKEN = 8  # generous: it only spares the tokenizer text that would be cut anyway
_CHANCE_COSINE = 0.18  # where the high end of unrelated texts is made to lie


class Encoder:
    def __init__(self, files: ModelFiles) -> None:
        if not has_runtime():
            raise ModelError(f"{NO_RUNTIME}.")
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.spec = files.spec
        self._query = lru_cache(maxsize=8)(self._encode)
        self._query_locks = [threading.Lock() for _ in range(32)]
        options = onnxruntime.SessionOptions()
        # One thread runs each call at its caller's priority, and none spins while idle.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self.fingerprint = files.fingerprint()
            tokenizer = Tokenizer.from_file(str(files.folder / self.spec.tokenizer))
            tokenizer.padding = None
            tokenizer.truncation = Truncation(self.spec.max_tokens)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                str(files.folder / self.spec.onnx), options, providers=["CPUExecutionProvider"]
            )
            self._inputs = [given.name for given in self._session.get_inputs()]
            self.dimensions = len(self.query("a"))
        except Exception as error:  # Both libraries raise plain Exception.
            raise ModelError(
                f"The model in {files.folder} cannot be loaded: {str(error)[:200]}. "
                "Run `lorewell model fetch`."
            ) from None

    def query(self, text: str) -> Vector:
        """Embed a query. The vector is cached, as a prompt is sought in several indexes at once."""
        text = text[: _QUERY_TOKENS * _CHARS_PER_TOKEN]
        with self._query_locks[hash(text) % len(self._query_locks)]:
            return self._query(self.spec.query_prefix + text, _QUERY_TOKENS)

    def passage(self, text: str) -> Vector:
        return self._encode(self.spec.passage_prefix + text, self.spec.max_tokens)

    @cached_property
    def floor(self) -> float:
        """The cosine to count as 0, so that one scale holds for every model.

        Unrelated texts lie near 0 for some models and near 0.7 for others, more or less spread.
        """
        unrelated = [" ".join(words) for words in read_table("unrelated_sentences.txt")]
        queries = passages = np.array([self.query(text) for text in unrelated])
        if self.spec.passage_prefix != self.spec.query_prefix:
            passages = np.array([self.passage(text) for text in unrelated])
        chance = np.einsum("ik,jk->ij", queries, passages)[~np.eye(len(queries), dtype=bool)]
        high = min(0.99, float(chance.mean() + 2 * chance.std()))
        return (high - _CHANCE_COSINE) / (1 - _CHANCE_COSINE)

    def _encode(self, text: str, limit: int) -> Vector:
        """Embed one text. In a batch, a quantised model's vectors would depend on the others."""
        text = text[: limit * _CHARS_PER_TOKEN].encode(errors="replace").decode()
        ids = list(self._tokenizer.encode(text).ids)
        tokens = np.array([ids[: limit - 1] + ids[-1:] if len(ids) > limit else ids], np.int64)
        given = {"input_ids": tokens, "attention_mask": np.ones_like(tokens)}
        feed = {name: given.get(name, np.zeros_like(tokens)) for name in self._inputs}
        states = self._session.run(None, feed)[0][0]
        if states.ndim == 2:
            rows = {"cls": states[:1], "last": states[-1:]}.get(self.spec.pooling, states)
            states = rows.mean(axis=0)
        return np.asarray(states / (np.linalg.norm(states) or 1), np.float32)
