// A widget's link to Python, whose half is notebook/widget.py. `model` is anywidget's.
import { unpack } from "../unpack.js";

/** @typedef {{ type: string, gesture?: string | null, number?: number } & Record<string, unknown>} Action */

/** @type {(view: ArrayBufferView) => Uint8Array} */
const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

export class Kernel {
  /**
   * @param {any} model
   * @param {() => void} onChange  called when Python has sent something new to show
   */
  constructor(model, onChange) {
    this.model = model;
    this.sent = 0; // the number of this view's last action
    /** @type {Action | null} the latest step of a drag, which goes when the last is answered */
    this.waiting = null;
    /** @type {Map<string, (bytes: ArrayBufferView | undefined) => void>} */
    this.asked = new Map();
    this.packed = null;
    this.read();
    // The two traits change in one message, but a host may announce one before it has set the other.
    let timer = 0;
    const receive = () => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        this.read();
        if (this.isSettled) this.flush();
        onChange();
      });
    };
    /** @type {(reply: { id: string }, buffers?: ArrayBufferView[]) => void} */
    const answer = ({ id }, buffers) => {
      this.asked.get(id)?.(buffers?.[0]);
      this.asked.delete(id);
    };
    this.handlers = Object.entries({ "change:_shown": receive, "change:_bulk": receive, "msg:custom": answer });
    for (const [name, handler] of this.handlers) model.on(name, handler);
  }

  read() {
    this.shown = JSON.parse(this.model.get("_shown"));
    const packed = this.model.get("_bulk");
    if (packed !== this.packed) this.bulk = unpack(bytesOf(packed));
    this.packed = packed;
  }

  /** Whether `shown` reflects every action so far. */
  get isSettled() {
    return this.shown.applied >= this.sent;
  }

  /** @param {Action} action */
  send(action) {
    if (!action.gesture || action.gesture !== this.waiting?.gesture) this.flush();
    this.waiting = action;
    if (!action.gesture || this.isSettled) this.flush();
  }

  /** Several views of one widget share its outbox. */
  flush() {
    if (!this.waiting) return;
    const { applied } = this.shown;
    const open = /** @type {{ number: number }[]} */ (this.model.get("_outbox")).filter((it) => it.number > applied);
    this.sent = (open.at(-1)?.number ?? applied) + 1;
    this.model.set("_outbox", [...open, { ...this.waiting, number: this.sent }]);
    this.waiting = null;
    this.model.save_changes();
  }

  /**
   * @param {string[]} knobs
   * @returns {Promise<any>} their recipe, or null if the browser can't follow them
   */
  async recipe(knobs) {
    const id = Math.random().toString(36).slice(2);
    const bytes = await new Promise((resolve) => {
      this.asked.set(id, resolve);
      this.model.send({ id, knobs });
    });
    return bytes ? unpack(bytesOf(bytes)) : null;
  }

  close() {
    this.flush();
    for (const [name, handler] of this.handlers) this.model.off(name, handler);
  }
}
