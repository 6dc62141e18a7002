import base64
import codecs
import json
import random
import struct

import pytest

from rewards import RewardError
from rewards.core.files import decode

WESTERN = ["ok", "café", "Größe", "señor", "€12", "±0.5 °C", "“quoted”", "ÉTÉ £5", "récompense élevée"]
CODE = ["def f(x): return x**2", "{}[]<>|&^%$#@!~", "=====", base64.b64encode(bytes(range(99))).decode()]
CONTROLS = ["\x1b[31mred\x1b[0m", "\x07", "\x08\x08", "\x01", "\x1b[m\x0f", "\x1f", "\x1a"]
DECLARATIONS = ['<meta charset="windows-1252">', "# coding: cp1252", 'encoding="utf-16"', "charset=utf-8"]
OTHER_SCRIPTS = ["奖励", "награда", "पुरस्कार", "🚀🔥", "∑x²≤∞", "█▓▒░", "e\u0301", "\ufffd", "Ã©"]
ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "utf-16-le"),
    (b"", "cp1252"),
]


def random_log(rng, words):
    words = rng.sample(words, rng.randint(1, 4))
    cells = [" ".join(rng.choices(words, k=rng.randint(1, 3))) for _ in range(rng.choice([1, 2, 10, 200]))]
    lines = rng.choice(
        [
            ["episode,note", *(f"{number},{cell}" for number, cell in enumerate(cells))],
            [json.dumps({"t": 0, "text": cell}, ensure_ascii=False, separators=(",", ":")) for cell in cells],
            [*(f"# {cell}" for cell in cells), "[terms.t]"],
        ]
    )
    return rng.choice(["\n", "\r\n"]).join(lines)


@pytest.mark.parametrize(("mark", "encoding"), ENCODINGS)
def test_any_log_comes_back_as_it_was_written(mark, encoding):
    rng = random.Random(0)
    words = [*WESTERN, *CODE, *CONTROLS, *DECLARATIONS]
    if encoding != "cp1252":
        words += OTHER_SCRIPTS
    if mark or encoding == "utf-8":
        words += ["\ue000", "\u200b"]  # unprintable, so many make UTF-16 without a mark look like binary data
    for _ in range(400):
        text = random_log(rng, words)
        assert decode(mark + text.encode(encoding)) == text


@pytest.mark.parametrize(("mark", "encoding"), ENCODINGS)
@pytest.mark.parametrize("rows", [0, 1_000_000])  # by default the library reads only the start
def test_one_accent_at_the_very_end_is_read(mark, encoding, rows):
    text = "episode,note\n" + "1234,plain\n" * rows + "5,café\n"
    assert decode(mark + text.encode(encoding)) == text


def test_text_cut_inside_a_character_is_refused_with_the_place():
    with pytest.raises(RewardError, match="cut short or damaged: byte 21 is not valid UTF-8"):
        decode("note\ncafé\ncafé\ncafé".encode()[:-1])  # 5 + 6 + 6 + 3 bytes come before the last "é"


@pytest.mark.parametrize("data", [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE])
def test_no_text_is_empty_text(data):
    assert decode(data) == ""


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (random.Random(0).randbytes(4000), "it has NUL bytes"),
        (struct.pack("<100i", *range(100)), "it has NUL bytes"),
        (bytes(64), "it has NUL bytes"),
        (b"episode,reward\n0,1\n" * 100 + bytes(512), "it has NUL bytes"),  # as a crash leaves a file
        (b"episode,policy\n0,a\0b\n ", "it has NUL bytes"),
        ("episode,reward\n0,1\n".encode("utf-16-be"), "it has NUL bytes"),
        ("episode,note\n0,報酬。\n".encode("shift-jis"), "it is not UTF-8 or Windows-1252"),
    ],
    ids=["random", "integers", "zeros", "padded", "stray-nul", "unmarked-big-endian", "shift-jis"],
)
def test_other_bytes_are_refused(data, cause):
    with pytest.raises(RewardError, match=f"this is not text: {cause}") as caught:
        decode(data)
    assert caught.value.code == "unreadable"
