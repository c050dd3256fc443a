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
from backprop_kit.grader.scans.reading.line import WrittenLine

MODEL = "models/PP-OCRv6_rec_small.onnx"
HEIGHT, WIDEST = 48, 640  # of the model's input, in pixels
SURE = 0.97  # a line that is read less surely is looked at in a second way
BEAM, LEAST = 16, 1e-4  # how many spellings are followed, and how unlikely one may be

# The model knows 18,000 characters. Where a number is due, those that look like a digit are one.
LOOK_ALIKES = {
    "0": "0OoDQOОоΟο〇口CcU",
    "1": "1lI|/\\i!丨Λ∧^()[]",
    "2": "2Zz",
    "3": "3Зз",
    "4": "4ЧчLHyY",
    "5": "5Ss",
    "6": "6bGб",
    "7": "7七F",
    "8": "8B&",
    "9": "9gqJ",
    "-": "-−–—一_~",
    "+": "+",
    ".": ".,，、·。':",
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


def spellings(line: WrittenLine) -> dict[str, float]:
    """The chances add up to less than 1 where the line hardly looks like a number."""
    picture = line.tidied()
    views = [_numbers(line, _frames(_upright(picture), 32 / line.height))]
    if max(views[0].values(), default=0) < SURE:
        views.append(_numbers(line, _frames(_spaced(picture, line), 40 / line.height)))
    texts = sorted({text for view in views for text in view})
    chances = {text: sum(view.get(text, 0) for view in views) / len(views) for text in texts}
    return {text: round(chance, 4) for text, chance in chances.items() if chance > LEAST}


def _numbers(line: WrittenLine, frames: NDArray[np.float32]) -> dict[str, float]:
    """The model's readings that are numbers and agree with the shape of the line."""
    found = defaultdict[str, float](float)
    for text, chance in _decoded(frames).items():
        whole, point, part = text.partition(".")
        number = "-" * line.minus + whole + point + (part.replace(".", "") if line.point else part)
        if NUMBER.fullmatch(number) and len(text.replace(".", "")) >= line.fewest_characters:
            found[number] += chance
    total = max(sum(found.values()), 0.5)
    chances = {text: chance / total for text, chance in found.items()}
    # Where the model and the shape differ about a minus, either may be right.
    shows_minus = line.minus or line.may_have_minus
    for text in [text for text in found if text[0] != "+" and (text[0] == "-") != shows_minus]:
        other = text[1:] if text[0] == "-" else f"-{text}"
        chances[text] *= 0.4
        chances[other] = chances.get(other, 0) + chances[text]
    return chances


def _upright(picture: Grey) -> Grey:
    """Sheared so that most ink falls into fewest columns."""
    height, width = picture.shape
    shears = [np.array([[1, s, max(-s * height, 0)], [0, 1, 0]]) for s in np.arange(-0.3, 0.7, 0.1)]
    tried = [cv2.warpAffine(picture, shear, (width + height, height)) for shear in shears]
    best = max(tried, key=lambda sheared: np.square(sheared.sum(axis=0, dtype=float)).sum())
    left, _, width, _ = cv2.boundingRect(best)
    return np.asarray(best[:, left : left + width], np.uint8)


def _spaced(picture: Grey, line: WrittenLine) -> Grey:
    """With room between narrow digits, which the model may else take for one."""
    gaps = ~(picture > picture.max() / 2).any(axis=0)
    ends = np.flatnonzero(np.diff(gaps, prepend=False, append=False)).reshape(-1, 2)
    return np.insert(picture, np.repeat(ends.sum(axis=1) // 2, round(line.height / 6)), 0, axis=1)


def _frames(line: Grey, scale: float) -> NDArray[np.float32]:
    """For each slice from left to right, the chance of nothing and of each character."""
    scale = min(scale, (HEIGHT - 2) / line.shape[0], WIDEST / line.shape[1])
    size = max(round(line.shape[1] * scale), 1), max(round(line.shape[0] * scale), 1)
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
