"""Which embedding model to use, where its files are, and how to get them."""

import hashlib
import importlib.util
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lorewell_indexer.errors import LorewellError

NO_RUNTIME = "onnxruntime, which runs the model, is not installed; some systems have no build of it"

_HUB = "https://huggingface.co"


class ModelError(LorewellError):
    pass


def has_runtime() -> bool:
    return importlib.util.find_spec("onnxruntime") is not None


@dataclass(frozen=True)
class ModelSpec:
    """A sentence model in ONNX form: a Hugging Face `repo`, or a local `folder`."""

    repo: str = ""
    revision: str = "main"
    folder: str = ""
    onnx: str = "onnx/model.onnx"
    tokenizer: str = "tokenizer.json"
    pooling: str = "mean"
    max_tokens: int = 256
    query_prefix: str = ""
    passage_prefix: str = ""
    sha256: dict[str, str] = field(default_factory=dict, hash=False)

    @property
    def name(self) -> str:
        return self.repo or self.folder


@dataclass(frozen=True)
class ModelFiles:
    spec: ModelSpec
    folder: Path

    @classmethod
    def under(cls, spec: ModelSpec, models: Path) -> "ModelFiles":
        """The model's folder among the models, or that folder itself if it holds the files."""
        if spec.folder:
            return cls(spec, Path(spec.folder).expanduser())
        own = cls(spec, models / spec.repo.replace("/", "--"))
        direct = cls(spec, models)
        return direct if not own.present() and direct.present() else own

    def present(self) -> bool:
        return all(os.path.isfile(os.path.join(self.folder, name)) for name in self._names())

    def fingerprint(self) -> str:
        """An id for the model, which differs whenever its vectors could."""
        facts: list[object] = [self.spec]
        for name in self._names():
            seen = os.stat(f"{self.folder}/{name}")
            facts.append((seen.st_size, name in self.spec.sha256 or seen.st_mtime_ns))
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def damaged(self) -> list[str]:
        """The files that are missing or fail their checksum."""
        return [name for name in self._names() if not self._is_sound(self.folder / name, name)]

    def fetch(self) -> list[str]:
        """Download what is missing or damaged, showing progress, and name those files."""
        if not has_runtime():
            raise ModelError(f"Nothing was fetched: {NO_RUNTIME}. Keyword search works without it.")
        wanted = self.damaged()
        if wanted and not self.spec.repo:
            raise ModelError(f"{self.folder} lacks {wanted[0]}. Put the model's files there.")
        staging = self.folder / f".download-{os.getpid()}"
        try:
            for name in wanted:
                file = self._download(name, staging)
                if not self._is_sound(file, name):
                    raise ModelError(f"{name} failed its SHA-256 check and was dropped. Try again.")
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                file.replace(self.folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        return wanted

    @property
    def token(self) -> Literal[False] | None:
        """The `token` argument for Hugging Face: False for a mirror or a model with checksums.

        None sends the user's token, which only their own model may need."""
        is_mirror = os.environ.get("HF_ENDPOINT", _HUB).rstrip("/") != _HUB
        return False if is_mirror or self.spec.sha256 else None

    def _download(self, name: str, staging: Path) -> Path:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import hf_hub_download

        try:
            repo = self.spec.repo
            revision = self.spec.revision
            return Path(
                hf_hub_download(repo, name, revision=revision, local_dir=staging, token=self.token)
            )
        except Exception as error:  # The hub's client raises its transport's errors too.
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"{name} of {self.spec.repo} could not be downloaded: {cause} "
                f"Try again, or put the files in {self.folder}. Keyword search works without them."
            ) from None

    def _names(self) -> tuple[str, str]:
        return self.spec.onnx, self.spec.tokenizer

    def _is_sound(self, file: Path, name: str) -> bool:
        if not file.is_file() or name not in self.spec.sha256:
            return file.is_file()
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.spec.sha256[name]
