"""The notebook's widget in a bare page, which carries its state to a real `DeskWidget` as a notebook would."""

import base64

import pytest
from playwright.sync_api import expect

import rewards

HOST = """async ([code, state]) => {
  const bytes = (text) => new DataView(Uint8Array.from(atob(text), (it) => it.charCodeAt(0)).buffer);
  const handlers = {};
  const take = (changed) => Object.assign(state, changed, { _bulk: bytes(changed._bulk) });
  const model = {
    get: (name) => state[name],
    set: (name, value) => (state[name] = value),
    on: (name, handler) => (handlers[name] = handler),
    save_changes: () => act(state._outbox).then((changed) => (take(changed), handlers["change:_shown"]())),
    send: (asked) => ask(asked).then(([reply, buffers]) => handlers["msg:custom"](reply, buffers.map(bytes))),
  };
  take(state);
  const widget = await import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
  widget.default.render({ model, el: document.body });
}"""


def test_a_drag_moves_the_charts_before_release_and_the_spec_after(page):
    run = rewards.load("trading")
    desk, replies = rewards.desk(run), []
    desk.send = lambda reply, buffers: replies.append([reply, [base64.b64encode(it).decode() for it in buffers]])

    def state():
        return {**desk.get_state(["_shown", "_styles", "_font"]), "_bulk": base64.b64encode(desk._bulk).decode()}

    page.expose_function("act", lambda outbox: desk.set_state({"_outbox": outbox}) or state())
    page.expose_function("ask", lambda asked: desk._handle_custom_msg(asked, []) or replies.pop())
    page.evaluate(HOST, [str(desk._esm), {**state(), "_outbox": []}])
    view = "document.querySelector('.reward-desk').shadowRoot.querySelector('.desk').view"

    slider = page.locator(".knob[data-knob=discount] [type=range]")
    slider.hover()
    page.wait_for_function(f"{view}.store.follower.replyFor(['discount'])")
    page.mouse.down()
    page.wait_for_function(f"{view}.store.held && {view}.returns[0] !== {view}.bulk.baseReturns[0]")
    discount, returns = page.evaluate(f"[{view}.store.value('discount'), [...{view}.returns]]")
    assert desk.spec == run.spec
    assert returns == pytest.approx(rewards.score(run, run.spec.set({"discount": discount})).returns.tolist())
    page.mouse.up()
    expect(page.get_by_role("button", name="Pin as baseline")).to_be_enabled()
    assert desk.spec.knobs["discount"] == discount

    page.get_by_role("button", name="Replay", exact=True).click()
    expect(page.locator(".player")).to_be_visible()
    expect(page.get_by_label("Episode", exact=True)).to_contain_text(f"Episode {desk.scores.returns.idxmax()} ")
