"""Chooses the embedding model, and loads it once for the whole process."""

import contextlib
import logging
import threading
import tomllib
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from lorewell.memory.core.caller import Caller
from lorewell.memory.settings.config import Config
from lorewell_indexer.search.models import ModelError, ModelFiles, ModelSpec

if TYPE_CHECKING:
    from lorewell_indexer.search.encoder import Encoder

log = logging.getLogger(__name__)
_loading = threading.Lock()
_loaded: dict[str, "Encoder | None"] = {}


@cache
def pinned_model() -> ModelSpec:
    lock = tomllib.loads(files("lorewell_data").joinpath("models.lock").read_text())
    del lock["licence"]
    return ModelSpec(**lock)


def model_files(config: Config, home: Path, model_dir: str) -> ModelFiles:
    chosen = config.model
    spec = ModelSpec(**asdict(chosen)) if chosen.repo or chosen.folder else pinned_model()
    return ModelFiles.under(spec, Path(model_dir or home / "models").expanduser())


def encoder_for(caller: Caller, config: Config, home: Path, wait: bool) -> "Encoder | None":
    """The embedding model. None for a keyword-only caller, or one who will not `wait` for it."""
    if caller.keyword_only or config.keyword_only:
        return None
    return load_encoder(model_files(config, home, caller.model_dir), wait)


def load_encoder(model: ModelFiles, wait: bool = True) -> "Encoder | None":
    """Load the model once. None if it is absent or damaged, or still loading and not `wait`."""
    try:
        fingerprint = model.fingerprint()
    except OSError:
        return None
    if fingerprint not in _loaded:
        if wait:
            _load(model, fingerprint)
        elif not _loading.locked():
            threading.Thread(target=_load, args=(model, fingerprint), daemon=True).start()
    return _loaded.get(fingerprint)


def _load(model: ModelFiles, fingerprint: str) -> None:
    with _loading:
        if fingerprint in _loaded:
            return
        from lorewell_indexer.search.encoder import Encoder

        encoder = None
        with contextlib.suppress(OSError):
            try:
                encoder = Encoder(model)
                _ = encoder.floor
            except ModelError as error:
                log.warning("Searching by keywords alone. %s", error)
        _loaded.clear()
        _loaded[fingerprint] = encoder
