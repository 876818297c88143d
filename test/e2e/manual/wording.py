"""Whether allot can say a message, judged by the string literals of its source."""

import functools
import re

from harness.programs import ROOT

SOURCE_FOLDERS = ["admission", "certs", "limits", "quota", "server"]
ADJACENT_LITERALS = re.compile(r"""//.*|'(?:[^'\\\n]|\\.)'|R"\((?s:(.*?))\)"|((?:"(?:[^"\\\n]|\\.)*"\s*)+)""")
# A message has names and amounts between its fixed phrases. So many words between two phrases may be names.
MOST_NAMES = 2


@functools.cache
def source_texts():
    return [file.read_text() for folder in SOURCE_FOLDERS for file in sorted((ROOT / folder).rglob("*"))
            if file.suffix in (".h", ".cpp", ".txt")]


def literals():
    for text in source_texts():
        for raw, quoted in ADJACENT_LITERALS.findall(text):
            yield raw or "".join(re.findall(r'"((?:[^"\\\n]|\\.)*)"', quoted)).replace(r"\n", " ").replace(r'\"', '"')
    for template in (ROOT / "deploy/chart/templates").iterdir():
        yield from re.findall(r'"([^"\n]*)"', template.read_text())


def phrases_of(text):
    """Its runs of plain words. A placeholder, an amount, a key or a path ends a run."""
    words = [token.strip(",.:;()\"'").lower() for token in re.sub(r"\{[^{}]*\}", " 0 ", text).split()]
    marked = " ".join(word if re.fullmatch(r"[a-z']+", word) else "|" for word in words if word)
    return [" ".join(run.split()) for run in marked.split("|") if run.strip()]


@functools.cache
def fixed_phrases():
    return {phrase for literal in literals() for phrase in phrases_of(literal) if " " in phrase}


@functools.cache
def joining_words():
    """Single words that stand between two placeholders, such as the "has" of "{} has {}"."""
    return {phrase for literal in literals() if " " in literal for phrase in phrases_of(literal) if " " not in phrase}


def is_made_of_phrases(words, is_first, is_last):
    """A quotation may start and end in the middle of a phrase."""
    def is_phrase(start, end):
        text = " ".join(words[start:end])
        if text in fixed_phrases():
            return True
        open_start, open_end = is_first and start == 0, is_last and end == len(words)
        wanted = f"{' ' if open_start else '|'}{text}{' ' if open_end else '|'}"
        return (open_start or open_end) and any(
            wanted in f"{' ' if open_start else '|'}{phrase}{' ' if open_end else '|'}"
            for phrase in fixed_phrases() if text in phrase)

    @functools.cache
    def fits_from(start, names):
        if names > MOST_NAMES or start == len(words):
            return names <= MOST_NAMES
        return fits_from(start + 1, names + (words[start] not in joining_words())) or any(
            is_phrase(start, end) and fits_from(end, 0) for end in range(start + 2, len(words) + 1))

    return fits_from(0, 0)


def unknown_phrases(message):
    """The parts of a message that allot's source cannot have produced. `...` stands for what is left out."""
    return [phrase for piece in message.split("...") for phrases in [phrases_of(piece)]
            for index, phrase in enumerate(phrases)
            if not is_made_of_phrases(phrase.split(), index == 0, index == len(phrases) - 1)]
