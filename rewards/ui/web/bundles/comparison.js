// Generated from rewards/ui/web/entries by: make bundles

// rewards/ui/web/acting/outbox.js
var BEFORE_ACTION = "reward-desk-before-action";
var RESEND_MS = 3e3;
var AT_WORK = "[data-test-script-state=running]";
var Outbox = class {
  /** @type {Entry[]} Those that Python has yet to answer. */
  entries = [];
  count = 0;
  attempts = 0;
  session = "";
  /** @type {(value: object) => void} */
  deliver = () => {
  };
  /** @type {(() => void) | null} */
  whenEmpty = null;
  /** @type {number | undefined} */
  timer;
  /**
   * @param {string} offer What is acted on. With none, the entry only asks for a receipt.
   * @param {object} [action] What a view asks for.
   * @returns {number} The entry's number.
   */
  post(offer, action) {
    dispatchEvent(new Event(BEFORE_ACTION));
    this.entries.push({ number: ++this.count, offer, action });
    this.send();
    return this.count;
  }
  send() {
    this.deliver({ session: this.session, entries: this.entries, attempt: ++this.attempts });
    clearInterval(this.timer);
    this.timer = setInterval(() => document.querySelector(AT_WORK) || this.send(), RESEND_MS);
  }
  /** @param {Receipt} receipt */
  receive({ session, done }) {
    const isNewSession = session !== this.session;
    this.session = session;
    if (isNewSession && this.count) return void this.post("");
    this.entries = this.entries.filter((entry) => entry.number > done);
    if (this.entries.length) return;
    clearInterval(this.timer);
    const waiting = this.whenEmpty;
    this.whenEmpty = null;
    waiting?.();
  }
};
function outbox() {
  const shared = (
    /** @type {{ rewardDeskOutbox?: Outbox }} */
    globalThis
  );
  return shared.rewardDeskOutbox ??= new Outbox();
}

// rewards/ui/web/unpack.js
function unpack(bytes) {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const numbers = new Float64Array(bytes.slice(end).buffer);
  const array = ({ $floats, ...rest }) => Object.assign(numbers.subarray(...$floats), rest);
  const withArrays = (_, it) => Array.isArray(it?.$floats) ? array(it) : it;
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)), withArrays);
}

// rewards/ui/web/drag/fetching.js
function recipesAt(address) {
  return {
    basis: address,
    async get(knobs) {
      const response = await fetch(`${address}?${new URLSearchParams(knobs.map((name) => ["knob", name]))}`);
      if (!response.ok) throw new Error(`The server has no recipe: ${response.status}`);
      return response.status === 204 ? null : unpack(new Uint8Array(await response.arrayBuffer()));
    }
  };
}

// rewards/ui/web/adapter.js
var MIN_HEIGHT = 600;
var markAhead = (isAhead) => document.documentElement.toggleAttribute("data-knobs-ahead", isAhead);
var Link = class {
  constructor(View, parent) {
    this.root = parent.appendChild(document.createElement("div"));
    this.view = this.root.view = new View(this.root, (action) => this.send(action));
    this.waiting = null;
    this.sent = 0;
    this.listeners = new AbortController();
    const options = { signal: this.listeners.signal };
    addEventListener("reward-desk-bulk", () => this.deliver(), options);
    addEventListener(BEFORE_ACTION, () => this.flush(), options);
    addEventListener("resize", () => this.fit(), options);
    this.root.addEventListener("knobs-ahead", (event) => markAhead(event.detail), options);
    this.observer = new ResizeObserver(() => this.fit());
    this.observer.observe((parent.host ?? parent).closest("[data-testid=stMainBlockContainer]") ?? document.body);
  }
  /** An action names what the view showed. A drag keeps to what it began on, and goes at the server's pace. */
  send(action) {
    const goesOn = action.gesture && action.gesture === this.last?.action.gesture && action.type === "set";
    if (!goesOn) this.flush();
    this.waiting = this.last = { target: goesOn ? this.last.target : this.data.target, action };
    if (!goesOn || this.answered) this.flush();
  }
  get answered() {
    return this.data.applied >= this.sent;
  }
  flush() {
    if (!this.waiting) return;
    const { target, action } = this.waiting;
    this.waiting = null;
    this.sent = outbox().post(target, action);
  }
  receive(data) {
    const focused = this.root.getRootNode().activeElement;
    if (data.target !== this.data?.target && focused?.matches("input.number")) focused.blur();
    const { panel } = data.scene ?? data;
    if (panel && data.recipes) panel.recipes = recipesAt(data.recipes);
    this.data = data;
    this.deliver();
  }
  deliver() {
    const bulk = globalThis.rewardDeskBulks?.get(this.data?.bulk)?.bulk;
    if (!bulk) return;
    if (this.answered) this.flush();
    this.fit();
    this.view.update(this.data, bulk, this.answered);
  }
  fit() {
    if (this.data?.height) return this.root.style.setProperty("--height", `${this.data.height}px`);
    const scrolled = document.querySelector("[data-testid=stMain]")?.scrollTop ?? 0;
    const room = innerHeight - this.root.getBoundingClientRect().top - scrolled - 14;
    this.root.style.setProperty("--height", `${Math.max(this.view.minHeight ?? MIN_HEIGHT, Math.floor(room))}px`);
  }
  close() {
    this.flush();
    this.listeners.abort();
    markAhead(false);
    this.observer.disconnect();
    this.view.destroy();
    this.root.remove();
  }
};
var adapt = (View) => ({ data, parentElement }) => {
  const link = parentElement.link ??= new Link(View, parentElement);
  link.receive(data);
  return () => {
    link.close();
    delete parentElement.link;
  };
};

// rewards/ui/web/compare/cards.js
var ComparisonCards = class {
  /**
   * @param {HTMLElement} root
   * @param {(action: object) => void} send
   */
  constructor(root, send) {
    root.className = "desk comparing";
    this.root = root;
    this.html = "";
    this.settled = false;
    root.addEventListener("click", ({ target }) => {
      const { replay, pair } = (
        /** @type {Element} */
        target.closest("button")?.dataset ?? {}
      );
      if (replay) send({ type: "replay", ids: JSON.parse(replay) });
      else if (pair) send({ type: "pair", pair });
    });
  }
  /**
   * @param {object} _data
   * @param {{html: string}} bulk
   * @param {boolean} settled
   */
  update(_data, { html }, settled) {
    this.settled = settled;
    if (html !== this.html) this.root.innerHTML = this.html = html;
  }
  destroy() {
  }
};

// rewards/ui/web/entries/comparison.js
var comparison_default = adapt(ComparisonCards);
export {
  comparison_default as default
};
