"""Users' text stays text: escapes for the places that would read it as markup."""

import html
import re


def markdown(text: object) -> str:
    """`text` for Streamlit's Markdown, which also knows directives, emoji codes, maths, arrows and bare links."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    # Those are found after escapes are undone, so they are broken up with an invisible word joiner.
    return re.sub(r"(\\:(?=\S)|\\@|[wW](?=[wW]\\\.)|(?<= )\\[-<>~](?=\\[-=>]+ ))", "\\1\u2060", escaped)


def sentence(text: str) -> str:
    """A message for `st.error` and the like. Those about a file start with its name, which keeps its case."""
    text = without_flags(text)
    first = text.split(" ", 1)[0]
    return markdown(text[:1].upper() + text[1:] if first.isalpha() else text)


def without_flags(note: str) -> str:
    """A note or an error for a page, where reader settings are typed on Runs.

    What only a command can do keeps its flag.

    >>> without_flags("If they include a time step: --read dt=SECONDS.")
    'If they include a time step: the reader setting dt=SECONDS.'
    >>> without_flags("Take the rows as they are: --read rows=steps --read running=no.")
    'Take the rows as they are: the reader settings rows=steps running=no.'
    >>> without_flags("Give it on the command line: --read join=FILE.")
    'Give it on the command line: --read join=FILE.'
    """

    def as_settings(flags: re.Match[str]) -> str:
        plural = "s" if flags[0].count("--read ") > 1 else ""
        return f"the reader setting{plural} {flags[0].replace('--read ', '')}"

    return re.sub(r"--read (?!join=)\S+=\S*(?: --read \S+=\S*)*", as_settings, note)


def file_name(title: str) -> str:
    """A name for a download, without its extension.

    >>> file_name("Options trading, as written")
    'options-trading-as-written'
    """
    return re.sub(r"[\W_]+", "-", title.lower()).strip("-")[:100] or "reward"


def plotly(text: object, most: int = 34) -> str:
    """`text` for a Plotly label, which reads a subset of HTML and %{…} templates. It is cut to `most` characters."""
    shown = str(text)
    if len(shown) > most:
        shown = shown[: most - 1] + "…"
    return html.escape(shown, quote=False).replace("%{", "%&#123;")
