"""One action, one effect: the gate that every widget and view acts through. The browser's half is `web/acting/`.

Streamlit runs whichever callback was last drawn under a widget's key, sends old values again with every rerun, and
may drop a click or stop a callback half-way. So each widget is drawn as an *offer*, under a key that is new whenever
what it acts on changes. An action names its offer, and is applied once, in the user's order, or refused with a word.

A late value lands on the run and the reward that it was typed for. A value that a field already had is no choice.
The browser numbers presses, views' actions and Ctrl+Z in one outbox, which travels with every rerun until Python has
applied it. It holds a page's link until then, and drops the second half of a double click unless the button
`repeats`. A drag sends its next step only when the last is drawn.
"""

import secrets
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import partial
from typing import Any, Literal

import streamlit as st

from rewards.core.errors import RewardError, listed, quoted
from rewards.ui import session, streamlit_hooks
from rewards.workspace.library import RunRef

Action = dict[str, Any]
_Kind = Literal["press", "again", "field", "view"]  # "again" is a button that repeats
OUTBOX = "outbox"  # the key of the component through which the browser sends its actions
_MOST_RETIRED = 100


@dataclass(eq=False)
class _Offer:
    """A widget or view as it was drawn."""

    name: str
    kind: _Kind
    run: str | None  # its ref, or None if it makes sense on any
    page: str | None  # None if it is the same on every page
    about: object
    token: str = dataclass_field(default_factory=lambda: secrets.token_hex(4))
    label: str = ""
    act: Callable[..., object] | None = None
    # Of a button:
    saw: Callable[[], object] | None = None
    seen: object = None
    disabled: bool | Callable[[], object] = False
    # Of a field:
    follows_its_run: bool = True  # whether a late value is still applied, to the run that has been left
    was_refused: bool = False
    given: object = None  # the value that Python last drew it with
    handled: object = None  # the last value that the browser had in it
    choices: deque[dict[str, Any]] = dataclass_field(default_factory=lambda: deque(maxlen=4))  # its last drawings

    @property
    def id(self) -> str:
        """What the browser calls it. It reads this off the end of the widget's CSS class."""
        return f"{self.kind}-{self.token}"

    @property
    def key(self) -> str:
        return f"{self.name}--{self.id}"


@dataclass
class _Gate:
    """One tab's offers, and how far its actions have been applied."""

    id: str = dataclass_field(default_factory=lambda: secrets.token_hex(4))
    current: dict[tuple[str | None, str], _Offer] = dataclass_field(default_factory=dict)  # by page and name
    retired: deque[_Offer] = dataclass_field(default_factory=lambda: deque(maxlen=_MOST_RETIRED))
    done: int = 0  # the number of the browser's last action that was applied or refused
    presses: list[_Offer] = dataclass_field(default_factory=list)  # that came as Streamlit's own clicks
    just_pressed: _Offer | None = None  # until it is drawn again, or something else is done
    unread: _Offer | None = None  # pressed, and yet to give True
    lost: dict[str, str] = dataclass_field(default_factory=dict)  # phrases for actions on no offer, by what they change

    @property
    def offers(self) -> dict[str, _Offer]:
        return {offer.id: offer for offer in (*self.retired, *self.current.values())}


def button(
    label: str,
    action: Callable[..., object] | None = None,
    *args: Any,
    key: str | None = None,
    about: object = None,
    saw: Callable[[], object] | None = None,
    repeats: bool = False,
    disabled: bool | Callable[[], object] = False,
    any_page: bool = False,
    widget: Callable[..., object] | None = None,
    **style: Any,
) -> bool:
    """A button that does `action(*args)` once, on the run that it was drawn for. With no action it gives True once.

    `key` tells it from others with its label. `about` is the item that it acts on: a press always gets the action
    that was drawn for that item. `saw` gives the state that the action was worked out from: if that has changed
    since, the press is refused. With `repeats`, a double click counts twice, so the action must be relative.
    If `disabled` is a function, it is asked again at the press, so a quick press counts on a button that the action
    before it has just enabled. One that the shell draws, and that does the same on `any_page`, stays in the browser
    when the page changes. `style` goes to Streamlit. In a form, `widget` is `st.form_submit_button`.
    """
    gate = _gate()
    seen = saw() if saw else None
    offer = _offer("again" if repeats else "press", key or label, (about, seen), any_page=any_page)
    offer.label, offer.saw, offer.seen, offer.disabled = label or style.get("help", ""), saw, seen, disabled
    offer.act = partial(action, *args) if action else partial(setattr, gate, "unread", offer)
    style["disabled"] = bool(disabled() if callable(disabled) else disabled)
    (widget or st.button)(label, key=offer.key, on_click=_on_click, args=(gate, offer.id), **style)
    if gate.just_pressed is offer:
        gate.just_pressed = None
    unread = gate.unread
    if unread is None or (unread.page, unread.name) != (offer.page, offer.name):
        return False
    gate.unread = None
    if unread is not offer:
        _refuse(unread)
    return unread is offer


def field(
    widget: Callable[..., Any],
    label: str,
    value: object,
    accept: Callable[..., object],
    *args: Any,
    key: str | None = None,
    about: object = None,
    any_run: bool = False,
    any_page: bool = False,
    **style: Any,
) -> None:
    """Show `value` in one of Streamlit's inputs, and do `accept(*args, new_value)` each time the user changes it.

    A late value lands on the run and the item, `about`, that it was given for. One that is about no run, such as the
    choice of a run, is `any_run`. Refused text stays in its box to be mended; a refused choice goes back to `value`.
    `any_page` is as for a button.
    """
    kind = widget.__name__

    def is_outdated(offer: _Offer) -> bool:
        keeps_typing = kind in ("text_input", "text_area") and offer.was_refused and value == offer.given
        return value != offer.handled and not keeps_typing

    offer = _offer("field", key or label, about, any_run=any_run, any_page=any_page, is_outdated=is_outdated)
    offer.label, offer.act, offer.given = label, partial(accept, *args), value
    if "options" in style:
        style["options"] = list(style["options"])
        if not style.get("accept_new_options"):
            offer.choices.append(style)
    # As the default, since a value that is set in the session state would overwrite one that is on its way.
    if kind in ("selectbox", "radio"):
        start: dict[str, object] = {"index": None if value is None else style["options"].index(value)}
    else:
        start = {"default" if kind in ("multiselect", "segmented_control", "pills") else "value": value}
    offer.handled = widget(label, key=offer.key, on_change=catch_up, **start, **style)


def take(
    widget: Callable[..., Any],
    shown: object,
    accept: Callable[..., object],
    *args: Any,
    key: str,
    about: object = None,
    any_run: bool = False,
    **style: Any,
) -> None:
    """Show an uploader, table or chart, and do `accept(*args, value)` with what is put in it or selected.

    `shown` is its label, data or figure. It is empty again afterwards, even if the value was refused.
    """
    offer = _offer("field", key, about, any_run=any_run, is_outdated=lambda offer: offer.handled != offer.given)
    offer.label = shown if isinstance(shown, str) else "Your selection"
    offer.act, offer.follows_its_run = partial(accept, *args), False
    callback = "on_change" if widget.__name__ == "file_uploader" else "on_select"
    offer.given = offer.handled = widget(shown, key=offer.key, **{callback: catch_up}, **style)


def receiver(name: str, apply: Callable[[Action], object], about: object = None) -> str:
    """The id under which the browser sends a view's actions. `apply` gets them on the run that is open now."""
    offer = _offer("view", name, about)
    offer.act = apply
    return offer.id


def receipt() -> dict[str, object]:
    """What tells the browser which of its actions it need not send again."""
    return {"session": _gate().id, "done": _gate().done}


def lost() -> dict[str, str]:
    """What was done to a page that this session never drew, as before a restart. Whoever has told of it clears it."""
    return _gate().lost


def catch_up() -> None:
    """Apply all that the user has done so far. What a rerun interrupts at a progress bar is taken up again."""
    with streamlit_hooks.state_without_interruptions():
        gate = _gate()
        offers = gate.offers
        outbox = (st.session_state.get(OUTBOX) or {}).get("sent") or {}
        for entry in outbox["entries"] if outbox.get("session") == gate.id else ():
            if entry["number"] > gate.done:
                with _finally_unless_interrupted(partial(setattr, gate, "done", entry["number"])):
                    _apply_entry(gate, offers, entry)
        for offer in offers.values():
            if offer.kind == "field":
                _apply_value(gate, offer)
        while gate.presses:
            with _finally_unless_interrupted(partial(gate.presses.pop, 0)):
                _apply_press(gate, gate.presses[0])


def _gate() -> _Gate:
    if "gate" not in st.session_state:
        st.session_state["gate"] = _Gate()
    gate: _Gate = st.session_state["gate"]
    return gate


def _offer(
    kind: _Kind,
    name: str,
    about: object,
    *,
    any_run: bool = False,
    any_page: bool = False,
    is_outdated: Callable[[_Offer], bool] = lambda _: False,
) -> _Offer:
    """This page's offer of that name, or a new one if it was for something else. The old one can still be acted on."""
    gate, desk = _gate(), session.desk()
    run = None if any_run else desk.ref.ref
    page = None if any_page else desk.page
    offer = gate.current.get((page, name))
    if offer is None or offer.run != run or offer.about != about or is_outdated(offer):
        if offer is not None:
            gate.retired.append(offer)
        offer = gate.current[page, name] = _Offer(name, kind, run, page, about)
    return offer


def _on_click(gate: _Gate, offer_id: str) -> None:
    if offer := gate.offers.get(offer_id):
        gate.presses.append(offer)
    catch_up()


def _apply_entry(gate: _Gate, offers: dict[str, _Offer], entry: dict[str, Any]) -> None:
    """An entry is a press, a view's action, or a field's place in their order. With no offer, it wants a receipt."""
    offer = offers.get(entry["offer"])
    if entry["offer"] in ("undo", "redo"):
        _undo_or_redo(gate, entry["offer"])
    elif offer is None:
        if entry["offer"].startswith(("press", "again", "view")):
            gate.lost |= _phrases(entry.get("action"))
    elif offer.kind == "field":
        _apply_value(gate, offer)
    elif offer.kind == "view":
        _do(gate, offer, entry["action"])
    else:
        _apply_press(gate, offer)


def _phrases(action: Action | None) -> dict[str, str]:
    match action:
        case {"type": "set", "knobs": dict(knobs)}:
            return {f"knob {name}": f"{name} = {value}" for name, value in knobs.items()}
        case {"type": "mute", "buckets": list(buckets)}:
            return {"mute": f"muting {listed(buckets)}" if buckets else "unmuting"}
        case {"type": "rows", "table": table}:
            return {f"table {table}": f"a change to the rows of {table}"}
        case {"type": "outcome" | "advantage" as choice, "name": name}:
            return {choice: f"{choice} = {name}"}
        case None:
            return {"press": "the press of a button"}
    return {"view": "a change of view"}


def _undo_or_redo(gate: _Gate, which: str) -> None:
    """Ctrl+Z is the desk's, except on a page that has a receiver named "undo"."""
    desk = session.desk()
    own = gate.current.get((desk.page, "undo"))
    if own and own.kind == "view":
        _do(gate, own, {"type": which})
    else:
        gate.just_pressed = None
        session.attempt(desk.undo if which == "undo" else desk.redo)


def _apply_press(gate: _Gate, offer: _Offer) -> None:
    if offer is gate.just_pressed and offer.kind != "again":
        return
    if not _is_on_its_run(offer) or (offer.saw and _now(offer.saw) != offer.seen):
        _refuse(offer)
    elif _now(offer.disabled) if callable(offer.disabled) else offer.disabled:
        return
    else:
        _do(gate, offer)
    gate.just_pressed = offer


def _now(saw: Callable[[], object]) -> object:
    try:
        return saw()
    except RewardError as error:
        return error


def _apply_value(gate: _Gate, offer: _Offer) -> None:
    """A value that the field had already is no choice: every rerun, a timer's too, sends them all again."""
    if offer.key not in st.session_state:
        return
    value = st.session_state[offer.key]
    try:
        value = [_option(offer, item) for item in value] if isinstance(value, list) else _option(offer, value)
    except LookupError:
        return
    if value != offer.handled:
        with _finally_unless_interrupted(partial(setattr, offer, "handled", value)):
            if offer.follows_its_run or _is_on_its_run(offer):
                _do(gate, offer, value)
            else:
                _refuse(offer)


def _option(offer: _Offer, value: object) -> object:
    """`value`, if it is on offer. In place of an option whose text has changed, Streamlit gives the old text."""
    if value is None or not offer.choices or value in offer.choices[-1]["options"]:
        return value
    for drawn in reversed(offer.choices):
        for option in drawn["options"]:
            if drawn.get("format_func", str)(option) == value and option in offer.choices[-1]["options"]:
                return option
    raise LookupError(value)


def _do(gate: _Gate, offer: _Offer, *values: object) -> None:
    def act() -> None:
        assert offer.act is not None
        offer.was_refused = True
        with _where_drawn(offer):
            offer.act(*values)
        offer.was_refused = False

    gate.just_pressed = gate.unread = None
    session.attempt(act)


@contextmanager
def _where_drawn(offer: _Offer) -> Iterator[None]:
    desk = session.desk()
    with nullcontext() if _is_on_its_run(offer) else desk.visiting(RunRef(str(offer.run))):
        page, desk.page = desk.page, offer.page or desk.page
        try:
            yield
        finally:
            desk.page = page


def _is_on_its_run(offer: _Offer) -> bool:
    return offer.run in (None, session.desk().ref.ref)


def _refuse(offer: _Offer) -> None:
    session.report(f"{quoted(offer.label)} came just after the page had changed, so it was not applied. Try it again.")


@contextmanager
def _finally_unless_interrupted(finish: Callable[[], object]) -> Iterator[None]:
    """A fault counts as an end, or it would come back with every rerun. Streamlit's interruptions are no Exception."""
    try:
        yield
    except Exception:
        finish()
        raise
    finish()
