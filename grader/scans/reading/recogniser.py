"""How likely a line of handwriting is to spell each number, by the model that ships in RapidOCR."""

import re
from collections import defaultdict
from functools import cache
from importlib.resources import files

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from backprop_kit.grader.scans.finding.pages import Grey

MODEL = "models/PP-OCRv6_rec_small.onnx"
HEIGHT = 48  # of the model's input, in pixels
BEAM, LEAST = 16, 1e-4  # how many spellings are followed, and how unlikely one may be

# The model knows 18,000 characters. Where a number is due, those that look like a digit are one.
LOOK_ALIKES = {
    "0": "0OoDQOОоΟο〇Ø",
    "1": "1lI|/\\i!丨Λ∧^()[]",
    "2": "2Zz",
    "3": "3Зз",
    "4": "4Чч",
    "5": "5Ss",
    "6": "6bGб",
    "7": "7",
    "8": "8B&",
    "9": "9gq",
    "-": "-−–—一_~",
    "+": "+",
    ".": ".,，、·。'",
}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")


@cache
def _model() -> tuple[onnxruntime.InferenceSession, list[list[int]]]:
    """The model, and which of its outputs stand for no character and for each of ours."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # pages are shared among processes
    path = str(files("rapidocr") / MODEL)
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    characters = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    outputs = {character: n for n, character in enumerate(characters, 1)}
    groups = [sorted({outputs[c] for c in alike if c in outputs}) for alike in LOOK_ALIKES.values()]
    return session, [[0, len(characters) + 1], *groups]  # the last output is a space


def spellings(line: Grey, digit_height: float) -> dict[str, float]:
    """`line` is the darkness of the writing, cut to its bounds."""
    found = _decoded(_frames(line, digit_height, 30, 1.0))
    return {text: round(p, 4) for text, p in found.items() if NUMBER.fullmatch(text)}


def _frames(line: Grey, digit_height: float, height: float, stretch: float) -> NDArray[np.float32]:
    """For each slice from left to right, the chance of nothing and of each character."""
    scale = min(height / digit_height, (HEIGHT - 2) / line.shape[0])
    size = max(round(line.shape[1] * scale * stretch), 1), max(round(line.shape[0] * scale), 1)
    dark = cv2.resize(line, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    dark = np.minimum(dark / np.percentile(dark[dark > 0], 85), 1)
    above = (HEIGHT - size[1]) // 2
    dark = np.pad(dark, ((above, HEIGHT - size[1] - above), (12, 12 + -size[0] % 8)))
    session, groups = _model()
    (chances,) = session.run(None, {"x": np.tile(1 - 2 * dark, (1, 3, 1, 1))})[0]
    return np.stack([chances[:, group].sum(axis=1) for group in groups], axis=1)


def _decoded(frames: NDArray[np.float32]) -> dict[str, float]:
    """A beam search over the slices, in which a character that lasts for several counts once."""
    beam = {("", ""): 1.0}  # the text so far, and the character of the latest slice
    for frame in frames.tolist():
        possible = [(c, p) for c, p in zip(["", *LOOK_ALIKES], frame, strict=True) if p > LEAST]
        longer = defaultdict[tuple[str, str], float](float)
        for (text, latest), chance in beam.items():
            for character, p in possible:
                longer[text if character == latest else text + character, character] += chance * p
        beam = dict(sorted(longer.items(), key=lambda item: -item[1])[: 2 * BEAM])
    texts = defaultdict[str, float](float)
    for (text, _), chance in beam.items():
        texts[text] += chance
    return {text: chance for text, chance in texts.items() if chance > LEAST}
