"""Finds the embedded model's file, downloading and converting it on first use."""

import fnmatch
import os
from pathlib import Path

from filelock import FileLock

from ...support import progress
from ...support.errors import BadInput, Unavailable
from ...support.files import digest
from ...support.secrets import scrub

_CHECKPOINT_FILES = [
    "*.safetensors",
    "config.json",
    "tokenizer*.json",
    "special_tokens_map.json",
    "chat_template.jinja",
]


def converted_path(choice: str, folder: Path) -> Path:
    local = Path(choice).expanduser()
    identity = str(local.resolve()) if local.exists() else choice
    return folder / f"{local.name}-{digest(identity)[:8]}.gguf"


def prepare(choice: str, folder: Path) -> Path:
    """The GGUF file for a repository, a GGUF file or a folder."""
    local = Path(choice).expanduser()
    if local.is_file():
        return local
    if local.is_dir() and (ready := _preferred([str(path) for path in local.glob("*.gguf")])):
        return Path(ready)
    if not local.exists() and (
        choice.count("/") != 1 or choice.endswith(".gguf") or choice[0] in "./~"
    ):
        raise BadInput(
            f"There is no model at '{choice}'.", "Name a GGUF file, a folder or OWNER/REPOSITORY."
        )
    target = converted_path(choice, folder)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if target.exists():
            return target
        source = local if local.is_dir() else _download(choice)
        if source.is_file():
            return source
        if not (source / "config.json").exists() or not any(source.glob("*.safetensors")):
            raise BadInput(f"{choice} holds no model.", "Name one with GGUF or safetensors files.")
        from .convert import convert  # numpy and gguf are needed only this once

        unfinished = target.with_suffix(".partial")
        convert(
            source,
            unfinished,
            lambda done, total: progress.step("Converting the model", done, total),
        )
        return unfinished.replace(target)


def _preferred(names: list[str]) -> str | None:
    return min(
        names,
        key=lambda name: ("q4_0" not in name.lower(), "q4" not in name.lower(), name),
        default=None,
    )


def _download(repository: str) -> Path:
    """The checkpoint's folder, or the repository's GGUF file.

    Files that an interrupted run finished are kept.
    """
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub as hub
    from huggingface_hub.utils import tqdm

    from .convert import read_config

    class Meter(tqdm):
        def __init__(self, *args: object, **options: object) -> None:
            super().__init__(*args, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            nonlocal received
            received += int(n or 0)
            progress.step(
                "Downloading the model (MB)", min(received, total) // 10**6, total // 10**6
            )

    try:
        info = hub.model_info(repository, files_metadata=True, timeout=20)
        sizes = {file.rfilename: file.size or 0 for file in info.siblings or []}
        gguf = _preferred([name for name in sizes if name.endswith(".gguf")])
        checkpoint = [
            n
            for n in sizes
            if "/" not in n and any(fnmatch.fnmatch(n, p) for p in _CHECKPOINT_FILES)
        ]
        wanted = [gguf] if gguf else checkpoint
        if not gguf:
            read_config(Path(hub.hf_hub_download(repository, "config.json", tqdm_class=None)))
        missing = [
            name
            for name in wanted
            if not isinstance(hub.try_to_load_from_cache(repository, name), str)
        ]
        received, total = 0, sum(sizes[name] for name in missing)
        if missing:
            progress.note(
                f"Downloading {repository} from Hugging Face: {total / 1e9:.1f} GB, once."
            )
        paths = [Path(hub.hf_hub_download(repository, name, tqdm_class=Meter)) for name in wanted]
    except BadInput:
        raise
    except Exception as error:  # the hub's client lets several HTTP libraries' errors through
        said = scrub(str(error)).strip().partition("\n")[0][:160]
        raise Unavailable(
            f"Cannot download {repository}: {said}",
            "Check the name and the network and run again, or set GEMINI_API_KEY.",
        ) from error
    return paths[0] if gguf else paths[0].parent
