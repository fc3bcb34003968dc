"""Text in many languages, from translations that Debian ships, as fastText files.

Needs `apt-get` and `dpkg-deb`. The text is that of the translators of LibreOffice and of
manpages-l10n, under their licences: keep it out of the repository. Writes `train.txt` and
`test.txt` into a folder. All translations of one message fall on the same side, and no test line is
also a training line.
"""

from __future__ import annotations

import argparse
import gettext
import gzip
import html
import random
import re
import subprocess
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

LANGUAGES = (
    "ca cs da de dz el es et eu fi fr gl hi hu id it ja km ko nl om pl pt pt-br ru sk sl sv tr vi"
)
# The large corpus has the program's messages in these too. Their manuals are not translated.
MORE_LANGUAGES = (
    "af am ar as ast be bg bn br bs cy eo fa ga gd gu he hr is ka kk kn lt lv mk ml mn mr nb ne nn "
    "oc or pa-in ro si sr ta te tg th ug uk uz"
)
MANUAL_PAGES = ("de", "es", "fr", "pl", "ru", "uk")
SHORT_TEXTS = 2500
PARAGRAPH = re.compile(r'<(p|h\d) id="([^"]+)"[^>]*>(.*?)</\1>', re.DOTALL)

# What a text is split by, and the text.
Texts = Iterator[tuple[str, str]]


def unpacked(package: str, scratch: Path) -> Path:
    folder = scratch / package
    folder.mkdir()
    subprocess.run(["apt-get", "download", package], cwd=folder, check=True, capture_output=True)
    subprocess.run(["dpkg-deb", "-x", *folder.glob("*.deb"), folder], check=True)
    return folder


def messages(language: str, scratch: Path) -> Texts:
    """The program's messages, but for those that were left in English."""
    for path in sorted(unpacked(f"libreoffice-l10n-{language}", scratch).rglob("*.mo")):
        with path.open("rb") as file:
            catalog = vars(gettext.GNUTranslations(file))["_catalog"]
        for key, text in catalog.items():
            if key and isinstance(key, str) and not key.endswith(text):
                yield key.rpartition("\x04")[2], " ".join(re.sub("[~_]", "", text).split())


def paragraphs(language: str, scratch: Path) -> Texts:
    for path in sorted(unpacked(f"libreoffice-help-{language}", scratch).rglob("*.html")):
        for _, name, markup in PARAGRAPH.findall(path.read_text()):
            yield name, " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def manual_pages(language: str, scratch: Path) -> Texts:
    """The paragraphs of manual pages, but for those that seem to have been left in English."""
    for path in sorted(unpacked(f"manpages-{language}", scratch).rglob("man?/*.gz")):
        if not path.is_symlink():
            source = gzip.decompress(path.read_bytes()).decode()
            for markup in re.split(r"^[.'].*", source, flags=re.MULTILINE):
                text = " ".join(re.sub(r"\\(f.|\(..|[^a-z]?)", "", markup).split())
                if len(text) >= 60 and " the " not in text:
                    yield text, text


def short(language: str, scratch: Path) -> Texts:
    texts = {text: key for key, text in messages(language, scratch) if 12 <= len(text) <= 80}
    for text in random.Random(language).sample(sorted(texts), min(SHORT_TEXTS, len(texts))):
        yield texts[text], text


def rows(size: str, scratch: Path) -> Iterator[tuple[str, str, str]]:
    if size == "short":
        for language in LANGUAGES.split():
            yield from ((language, *row) for row in short(language, scratch))
        return
    english = list(paragraphs("en-us", scratch))
    yield from (("en", *row) for row in english)
    untranslated = {text for _, text in english}
    for language in [*LANGUAGES.split(), "zh-cn", "zh-tw"]:
        texts = [*paragraphs(language, scratch), *messages(language, scratch)]
        yield from ((language, key, text) for key, text in texts if text not in untranslated)
    for language in MANUAL_PAGES:
        yield from ((language, *row) for row in manual_pages(language, scratch))
    for language in MORE_LANGUAGES.split():
        yield from ((language, *row) for row in messages(language, scratch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("size", choices=["short", "large"])
    args = parser.parse_args()

    train: list[str] = []
    test: list[str] = []
    with TemporaryDirectory() as scratch:
        for language, key, text in rows(args.size, Path(scratch)):
            is_test = zlib.crc32(key.encode()) % (5 if args.size == "short" else 30) == 0
            if len(text) >= 12:
                (test if is_test else train).append(f"__label__{language} {text}\n")
    seen = set(train)
    test = [line for line in test if line not in seen]

    args.out.mkdir()
    for name, lines in {"train.txt": train, "test.txt": test}.items():
        # fastText reads lines in their order, so it needs them shuffled.
        random.Random(0).shuffle(lines)
        (args.out / name).write_text("".join(lines))


if __name__ == "__main__":
    main()
