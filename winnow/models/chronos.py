"""Chronos-2 (Ansari et al., 2025), which forecasts a series that it has never been trained on."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtri

from winnow.models.model import NORMAL_SCORES
from winnow.timeline.arrays import Floats

log = logging.getLogger(__name__)

_FILES = ("config.json", "model.safetensors")
_TRY_AGAIN_SECONDS = 3600


@dataclass(frozen=True)
class Question:
    """One series on an even grid, with NaN in its gaps."""

    past: Floats
    """(past steps,)."""
    covariates: Floats
    """What is known of the past and the future alike, (covariates, past steps + steps)."""
    steps: int


def answers(source: str, questions: Sequence[Question]) -> list[Floats | None] | str:
    """Quantiles for each question, (steps, len(LEVELS)), or else why the model cannot be had.

    A question that it fails on has None.

    `source` is a name on the Hugging Face hub, or an absolute path. Without a question, the model
    is only fetched. This runs in the process pool, and each answer is the same whatever the others.
    """
    folder = _fetched(source, int(time.monotonic() // _TRY_AGAIN_SECONDS))
    if isinstance(folder, str) or not questions:
        return folder if isinstance(folder, str) else []
    try:
        pipeline = _loaded(folder)
    except Exception as error:  # Each library that reads a damaged file has errors of its own.
        return f"{folder} holds no Chronos-2 model that can be read ({type(error).__name__})"
    return [_answer(pipeline, question) for question in questions]


@lru_cache(maxsize=4)
def _fetched(source: str, hour: int) -> Path | str:
    """The model's folder, or why there is none. A failure is remembered for the `hour`."""
    if (folder := Path(source)).is_absolute():
        lacking = [name for name in _FILES if not (folder / name).is_file()]
        return f"{folder} has no {lacking[0]}" if lacking else folder
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        # What is kept is never looked up again, so that a new upload changes no forecast.
        kept = [try_to_load_from_cache(source, name) for name in _FILES]
        if not all(isinstance(path, str) for path in kept):
            kept = [hf_hub_download(source, name) for name in _FILES]
    except Exception as error:
        return f"it could not be fetched from the model hub ({type(error).__name__})"
    return Path(str(kept[-1])).parent


@lru_cache(maxsize=1)
def _loaded(folder: Path) -> Any:
    import torch
    from chronos import Chronos2Pipeline
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    # Half precision is three times as quick where the processor has it, and far slower elsewhere.
    dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    return Chronos2Pipeline.from_pretrained(folder, dtype=dtype, use_safetensors=True)


def _answer(pipeline: Any, question: Question) -> Floats | None:
    known, named = len(question.past), {str(n): one for n, one in enumerate(question.covariates)}
    given = {
        "target": question.past,
        "past_covariates": {name: values[:known] for name, values in named.items()},
        "future_covariates": {name: values[known:] for name, values in named.items()},
    }
    try:
        (made,) = pipeline.predict([given], question.steps)
    except (MemoryError, RuntimeError, ValueError):
        log.exception("The pretrained model failed on one series")
        return None
    scores, rows = ndtri(pipeline.quantiles), np.sort(made[0].double().numpy().T, axis=1)
    return np.array([np.interp(NORMAL_SCORES, scores, row) for row in rows])
