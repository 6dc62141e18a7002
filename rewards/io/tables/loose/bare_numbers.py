"""Numbers with no names, as a script wrote them, turned into the text of a CSV file."""

import re

_NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?+\d++)?+"
_WRAPPED = re.compile(rf"(?:np\.(?:float|int)\d\d|tensor)\(({_NUMBER})\)")
_ON_ONE_LINE = re.compile(
    "|".join(rf"\[?+ *+{_NUMBER}(?:{mark}{_NUMBER}){{2,}}+[, ]*+\]?+" for mark in (", *+", r"[ \t]++"))
)
_ROW = re.compile(rf"\({_NUMBER}(?:, {_NUMBER})++\)|{_NUMBER}: ++{_NUMBER}|{_NUMBER}")
_HEAD = 200  # characters, which rule out nearly every other file


def as_csv(text: str) -> str:
    """A line of numbers as a column, and pairs such as `(3, 1.5)` or `3: 1.5` as rows. Any other text as it is.

    >>> as_csv("[np.float64(1.5), np.float64(2.0), 3]").split(), as_csv("1: 0.5\\n2: 7").split()
    (['1.5', '2.0', '3'], ['1,0.5', '2,7'])
    """
    first, is_ended, _ = text[:_HEAD].lstrip().replace("\r", "\n").partition("\n")
    if not re.match(r"[\[(]? *(np\.|tensor\(|[-+.\d])", first):
        return text
    is_a_row = bool(is_ended) and not re.fullmatch(_NUMBER, first.strip())
    if is_a_row and _ROW.fullmatch(_WRAPPED.sub(r"\1", first.strip())):
        rows = [line for line in map(str.strip, _WRAPPED.sub(r"\1", text).splitlines()) if line]
        if all(map(_ROW.fullmatch, rows)):
            return "".join(",".join(re.findall(_NUMBER, row)) + "\n" for row in rows)
    elif "\n" not in text.strip() and _ON_ONE_LINE.fullmatch(line := _WRAPPED.sub(r"\1", text.strip())):
        return "".join(f"{number}\n" for number in re.findall(_NUMBER, line))
    return text
