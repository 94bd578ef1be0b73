"""Lexical evidence, derived from the user's words."""

import unicodedata

import regex
import snowballstemmer

from ._registry import Tool

MODES = ("exact", "alias", "tag", "keyword")

_UNSPACED = r"[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]"
_RUN = regex.compile(rf"{_UNSPACED}|[[\p{{L}}\p{{M}}]--{_UNSPACED}]+", regex.VERSION1)
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=.)(?=\p{Lu}\p{Ll})(?!.s(?!\p{Ll}))", regex.VERSION1)
_GLUE = regex.compile("an|and|are|as|at|be|by|for|from|in|is|it|of|on|or|that|the|this|to|with")


def stems(text: str) -> set[str]:
    stemmer = snowballstemmer.stemmer("english")  # it has state, so threads cannot share one
    found = set()
    for run in _RUN.findall(unicodedata.normalize("NFKC", text)):
        for part in _HUMP.split(run):
            word = "".join(letter.lower()[0] for letter in part)  # the simple mapping, without context
            size = len(word.encode())
            if size > 1 and not _GLUE.fullmatch(word):
                found.add(stemmer.stemWord(word) if 3 <= size <= 32 else word)
    return found


def gives(mode: str, span: str, tool: Tool) -> bool:
    """Tell whether the words of a span give evidence of a lexical mode for a tool."""
    said = stems(span)
    if mode == "keyword":
        return not said.isdisjoint(stems(tool.name) | stems(tool.description))
    phrases = {"exact": [tool.name], "alias": tool.aliases, "tag": tool.tags}[mode]
    return any(wanted and wanted <= said for wanted in map(stems, phrases))
