"""The names and values in one line that a training loop printed."""

import re
import unicodedata

from rewards.io.infer import names

Fields = dict[str, str]

_NUMBER = r"[-+]?(?:\.?\d(?:\d|[.,](?=\d))*+(?:e[-+]?\d++)?(?!:\d|-\d)|(?:nan|inf)\b)"
_FIELD = re.compile(
    rf"""(?<![\w/.])(?!(?:finished|ended|with|after|got|and|at|in|of|is|INFO|DEBUG)\b)
    (?P<name>[^\W\d][\w/]*+(?:(?:(?<=[Aa]vg)\.)?\ [^\W\d][\w/]*+){{0,3}}?(?:\ ?\([\w ]++\))?)'?
    (?:(?:\s*+(?:[:=]|->|→)\s*+|(?:\ (?:is|of))?\ ++\#?)(?:(?:np\.float\d\d|tensor|array)\()?
        (?:\[\ *+(?={_NUMBER}\.?\ *+\]))?
        (?P<number>{_NUMBER})(?:\ ?(?:\+/-|±)\ ?(?P<spread>{_NUMBER}))?
      |(?:=|\s*+[:=]\s*+(?='?[\w-]++'?\s*+(?:[,|;}}]|$)))'?(?P<word>[^\W\d][\w-]*+))""",
    re.VERBOSE,
)
_ONLY_A_NUMBER = re.compile(rf"\s*+([^\W\d]++)[ #]*+(\d++)\s*+(?:[:=,]|->)\s*+({_NUMBER})\s*+")
_COLOUR = re.compile(r"\x1b\[[\d;]*+m")
_LONGEST_LINE = 2_000


def fields_of(line: str) -> Fields:
    """The first value of each name. A number that is all there is to an episode is its reward.

    >>> fields_of("Step 3 | reward: 1.5 +/- 0.2 | done=False"), fields_of("Episode 3: 12.5")
    ({'Step': '3', 'reward': '1.5', 'reward_std': '0.2', 'done': 'False'}, {'Episode': '3', 'reward': '12.5'})
    """
    if len(line) > _LONGEST_LINE:
        return {}
    line = unicodedata.normalize("NFKC", without_colours(line))  # for full-width colons and commas
    if (bare := _ONLY_A_NUMBER.fullmatch(line)) and names.is_episode_id(bare[1]):
        return {bare[1]: bare[2], "reward": bare[3]}
    fields: Fields = {}
    for field in _FIELD.finditer(line):
        fields.setdefault(field["name"], field["number"] or field["word"])
        if field["spread"]:
            fields.setdefault(f"{field['name']}_std", field["spread"])
    return fields


def numbers_in(fields: Fields) -> list[str]:
    """The names whose values are numbers."""
    return [name for name, value in fields.items() if not value[0].isalpha() or value in ("nan", "inf")]


def without_colours(text: str) -> str:
    """Without a terminal's codes for them."""
    return _COLOUR.sub("", text)
