import re
from string import Formatter

import pytest

from backprop_kit.grader.exercises.catalogue import KINDS, draw
from backprop_kit.grader.render.sheets import sheet_page
from backprop_kit.grader.text.translation import translations
from backprop_kit.templates.translations.update import sentences

ALPHABETS = {"el": "[α-ω]", "ru": "[а-я]"}
each_language = pytest.mark.parametrize("language", ALPHABETS)


def gaps(template):
    return {gap for _, gap, _, _ in Formatter().parse(template) if gap is not None}


@each_language
def test_every_sentence_is_translated_with_its_gaps(language):
    known, wanted = translations(language), dict(sentences())
    assert len(wanted) > 500
    assert set(known) - {""} == set(wanted)
    for sentence in wanted:
        assert gaps(known[sentence]) == gaps(sentence), sentence
        assert len(sentence) < 40 or re.search(ALPHABETS[language], known[sentence]), sentence


@each_language
@pytest.mark.parametrize("kind", KINDS)
def test_sheets_have_decimal_commas_and_no_english(kind, language):
    html = sheet_page(draw(kind, 1, {"language": language}))
    text = re.sub(r"<(style|script)>.*?</\1>|<[^>]+>", " ", html, flags=re.S)
    assert not re.search(r"\d\.\d", text)
    assert not re.search(r"\b(the|is|and|of)\b", text)
