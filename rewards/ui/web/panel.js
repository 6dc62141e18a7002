// The scrolling list of buckets, terms and tier tables that the mixer and the player share.
import { amount, h, icon, iconButton, percent, plural, setText, swatch, whole } from "./dom.js";
import { Curve } from "./curve.js";
import { Knob } from "./knob.js";
import { TierEditor } from "./tiers.js";

const LONG_SPEC = 24; // with more terms than this, a bucket starts with only its largest
const LARGEST = 3;
const SHORT_SPEC = 8; // up to this many terms, response curves that bend start open

export class Panel {
  constructor(store, tooltip, withCurves = false) {
    Object.assign(this, { store, tooltip, withCurves, folded: new Map(), inFull: new Set(), curves: new Map() });
    this.search = h("input", {
      type: "search",
      placeholder: "Find a term…",
      "aria-label": "Find a term",
      oninput: () => this.filter(),
    });
    const foldAll = () => {
      const fold = this.sections.some((section) => !this.isFolded(section));
      for (const section of this.sections) this.folded.set(section.key, fold);
      this.filter();
    };
    this.foldButton = h("button", { class: "small", type: "button", onclick: foldAll });
    this.list = h("div", { class: "list" });
    this.nothing = h("p", { class: "quiet", hidden: true }, "No term matches.");
    const band = h("span", { class: "holds from to" });
    this.holdsKey = h("p", { class: "holds-key", hidden: true }, band, "The order of policies holds in this range");
    this.notice = h("p", { class: "sample-notice", role: "status" });
    this.element = h(
      "section",
      { class: "panel card", "aria-label": "Sliders" },
      h("div", { class: "find" }, this.search, this.foldButton, this.notice),
      this.holdsKey,
      this.list,
    );
  }

  /** Rebuilds only when the spec's structure changes, so that a drag is never interrupted. */
  update() {
    const { sections, buckets, terms, tables } = this.store.panel;
    if (!this.store.held) this.holdsKey.hidden = !this.store.panel.knobs.some((knob) => knob.holds);
    const structure = JSON.stringify([
      sections,
      buckets.map((it) => [it.name, it.color]),
      terms.map((it) => [it.name, it.label, it.formula, it.when, it.about, Boolean(it.curve)]),
      tables.map((it) => [it.label, it.rows.map((row) => [row.id, row.op])]),
    ]);
    if (structure === this.structure || this.store.held) return;
    this.structure = structure;
    const focused = this.element.getRootNode().activeElement?.dataset.focus;
    const scrolled = this.list.scrollTop;
    this.opened = new Set(this.editors?.filter((it) => it.rows.open).map((it) => it.name));
    Object.assign(this, { knobs: [], editors: [], rows: [] });
    this.bounds = h("p", { class: "quiet" });
    this.sections = sections.map((section) => this.section(section));
    this.list.replaceChildren(...this.sections.map((it) => it.element), this.nothing);
    this.filter();
    this.list.scrollTop = scrolled;
    [...this.list.querySelectorAll("[data-focus]")].find((it) => it.dataset.focus === focused)?.focus();
  }

  knob(name) {
    this.knobs.push(new Knob(this.store, name));
    return this.knobs.at(-1).element;
  }

  section({ bucket: index, terms, params = [], tables }) {
    const { panel } = this.store;
    const bucket = panel.buckets[index];
    const section = { key: bucket ? `bucket ${bucket.name}` : "whole", index, label: bucket?.label ?? "Whole reward" };
    section.alone = terms.length === 1 && panel.terms[terms[0].term].name === bucket.name;
    section.items = [
      ...terms.map((entry) => this.term(entry, section)),
      ...params.map((name) => ({
        text: `${name} ${this.store.knobs.get(name).label}`,
        element: h("div", { class: "term" }, this.param(name)),
      })),
      ...tables.map((name) => {
        const table = panel.tables.find((it) => it.name === name);
        const editor = new TierEditor(
          this.store,
          this.tooltip,
          table,
          bucket?.color ?? "currentColor",
          (it) => this.knob(it),
          this.opened.has(name),
        );
        this.editors.push(editor);
        return { text: `${name} ${table.label} tiers`, element: editor.element };
      }),
    ];
    const onclick = () => {
      this.folded.set(section.key, !this.isFolded(section));
      this.filter();
    };
    section.toggle = h(
      "button",
      { class: "plain fold", type: "button", title: section.label, onclick },
      icon("down"),
      bucket && swatch(bucket.color),
      h("span", null, section.label),
    );
    section.share = h("span", { class: "share", title: "Share of the absolute reward" });
    const switches = bucket?.mutable ? ["Mute", "Solo"] : [];
    [section.mute, section.solo] = switches.map((text) =>
      h(
        "button",
        {
          class: "small",
          type: "button",
          "aria-label": `${text} ${bucket.label}`,
          onclick: () => this.silence(text, index),
        },
        text,
      ),
    );
    const toggleRest = () => {
      if (!this.inFull.delete(section.key)) this.inFull.add(section.key);
      this.filter();
    };
    section.more = h("button", { class: "plain more", type: "button", onclick: toggleRest });
    this.markMinor(section.items.filter((item) => item.term));
    section.body = h(
      "div",
      { class: "body" },
      section.items.map((item) => item.element),
      section.more,
      !bucket && this.bounds,
    );
    const head = h("header", null, section.toggle, section.share, section.mute, section.solo);
    section.element = h("div", { class: "bucket", "data-bucket": bucket?.name }, head, section.body);
    return section;
  }

  markMinor(items) {
    const { knobs, panel } = this.store;
    if (panel.sections.flatMap((it) => it.terms).length <= LONG_SPEC || items.length <= LARGEST + 1) return;
    const size = ({ term }) => term.size * Math.abs(knobs.get(term.name).base ?? knobs.get(term.name).value);
    for (const item of items.toSorted((a, b) => size(b) - size(a)).slice(LARGEST)) item.minor = true;
  }

  term({ term: index, params }, section) {
    const term = this.store.panel.terms[index];
    const row = { index, facts: h("span", { class: "facts" }) };
    const formula = [term.formula === "1" && term.when ? null : term.formula, term.when && `when ${term.when}`]
      .filter(Boolean)
      .join("  ");
    const name = h("span", { class: "term-name", title: term.about ?? term.label }, term.label);
    const code = h(
      formula ? "code" : "span",
      { class: "formula", title: formula || term.about },
      formula || term.about,
    );
    row.caution = h("p", { class: "caution" });
    const toggle = () => {
      this.curves.set(term.name, row.holder.hidden);
      row.holder.hidden = !row.holder.hidden;
      this.draw();
    };
    if (term.curve) {
      row.curve = new Curve(this.tooltip, this.store.panel.buckets[term.bucket].color);
      const telling = this.withCurves && !term.curve.straight && this.store.panel.terms.length <= SHORT_SPEC;
      const open = this.curves.get(term.name) ?? telling;
      row.holder = h("div", { hidden: !open }, row.curve.element);
    }
    row.element = h(
      "div",
      { class: "term", "data-term": term.name },
      h(
        "div",
        { class: "caption" },
        !section.alone && name,
        code,
        row.facts,
        term.curve && iconButton("response", `Response curve of ${term.label}`, toggle),
      ),
      term.weighted && h("div", { class: "weight" }, h("span", null, "Weight"), this.knob(term.name)),
      row.caution,
      row.holder,
      params.map((param) => h("div", { class: "nested" }, this.param(param))),
    );
    this.rows.push(row);
    const labels = params.map((param) => `${param} ${this.store.knobs.get(param).label}`);
    return {
      text: [term.name, term.label, formula, ...labels].join(" "),
      element: row.element,
      term,
      knobs: [term.name, ...params],
    };
  }

  param(name) {
    const { label, about } = this.store.knobs.get(name);
    return h("div", { class: "param" }, h("span", { title: about ?? label }, label), this.knob(name));
  }

  isSolo(index) {
    const mutable = this.store.panel.buckets.filter((it) => it.mutable);
    const on = mutable.filter((it) => !it.muted);
    return mutable.length > 1 && on.length === 1 && on[0] === this.store.panel.buckets[index];
  }

  silence(kind, index) {
    const { buckets } = this.store.panel;
    const wasSolo = this.isSolo(index);
    if (kind === "Mute") this.beforeSolo = null;
    else if (!buckets.some((_, at) => this.isSolo(at))) this.beforeSolo = buckets.map((it) => it.muted && it.name);
    // Changed here at once, so that a second click builds on the first before Python has answered.
    buckets.forEach((bucket, at) => {
      if (kind === "Solo" && wasSolo) bucket.muted = Boolean(this.beforeSolo?.includes(bucket.name));
      else if (kind === "Solo") bucket.muted = bucket.mutable && at !== index;
      else if (at === index) bucket.muted = !bucket.muted;
    });
    this.store.send({ type: "mute", buckets: buckets.filter((it) => it.muted).map((it) => it.name) });
    this.draw();
  }

  isFolded(section) {
    return this.folded.get(section.key) ?? false;
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const section of this.sections) {
      const brief = !words.length && !this.inFull.has(section.key);
      const changed = (name) => this.store.value(name) !== this.store.knobs.get(name).base;
      for (const item of section.items) {
        const text = `${section.label} ${item.text}`.toLowerCase();
        const skipped = brief && item.minor && !item.knobs.some(changed);
        item.element.hidden = skipped || !words.every((word) => text.includes(word));
      }
      const left = section.items.filter((item) => item.element.hidden).length;
      section.more.hidden = words.length || (brief ? !left : !section.items.some((item) => item.minor));
      setText(section.more, brief ? `Show ${plural(left, "smaller term")}` : "Show only the largest");
      const hasBounds = section.index === null && this.store.panel.bounds.some((it) => it !== null);
      section.element.hidden = left === section.items.length && !(hasBounds && !words.length);
      section.body.hidden = !words.length && this.isFolded(section);
      section.toggle.ariaExpanded = !section.body.hidden;
    }
    this.nothing.hidden = this.sections.some((section) => !section.element.hidden);
    setText(this.foldButton, this.sections.every((section) => this.isFolded(section)) ? "Unfold all" : "Fold all");
    this.draw();
  }

  /** Bring a term's slider into view and give it the keyboard. */
  reveal(index) {
    const { element } = this.rows.find((row) => row.index === index) ?? {};
    const section = this.sections.find((it) => it.element.contains(element));
    if (!section) return;
    this.search.value = "";
    this.folded.set(section.key, false);
    if (element.hidden) this.inFull.add(section.key);
    this.filter();
    element.querySelector("input")?.focus({ preventScroll: true });
    this.list.scrollTop += element.getBoundingClientRect().top - this.list.getBoundingClientRect().top - 40;
  }

  highlight(isPaying) {
    for (const row of this.rows) row.element.classList.toggle("paying", isPaying(row.index));
  }

  draw() {
    const { store } = this;
    const { terms, buckets, tables, steps, bounds, partial, outOfRange } = store.panel;
    for (const editor of this.editors) editor.draw(tables.find((it) => it.name === editor.name));
    const dragging = store.held !== null && store.panel === this.drawn;
    this.drawn = store.panel;
    this.list.classList.toggle("dragging", store.held !== null);
    for (const knob of this.knobs) if (!dragging || knob.name === store.held) knob.draw();
    // A range is worked out with the other knobs where Python last saw them.
    const moved = [...store.local].filter(([name, value]) => value !== store.knobs.get(name)?.value).length;
    this.list.classList.toggle("one-moved", moved === 1);
    const reshaping = store.follower.moved;
    this.list.classList.toggle("reshaped", reshaping.length > 0);
    setText(this.notice, store.notice);
    if (this.isAhead !== Boolean(store.moved.length)) {
      this.isAhead = Boolean(store.moved.length); // of Python, and so of whatever the host has drawn around this view
      this.element.dispatchEvent(new CustomEvent("knobs-ahead", { bubbles: true, detail: this.isAhead }));
    }
    this.list.classList.toggle("more-moved", moved > 1);
    const sizes = terms.map((it) =>
      buckets[it.bucket].muted ? 0 : it.size * (it.weighted ? Math.abs(store.value(it.name)) : 1),
    );
    const total = sizes.reduce((sum, size) => sum + size, 0) || 1;
    for (const row of this.rows) {
      const { index, facts, caution, curve, holder } = row;
      const { fired, name } = terms[index];
      holder?.classList.toggle("stale", terms[index].curve?.knobs.some((it) => reshaping.includes(it)) ?? false);
      if (curve && !holder.hidden) curve.draw(terms[index].curve, store.value(name), store.knobs.get(name).base);
      if (!store.held) setText(caution, terms[index].caution ?? ""); // a line that came or went would shift the slider
      const share = percent(sizes[index] / total);
      if (dragging && share === row.share) continue;
      row.share = share;
      setText(facts, fired ? `${whole(fired)}× · ${share}` : partial ? "not paid here" : "never fires");
      if (store.held) continue;
      facts.title = `Fired on ${whole(fired)} of ${plural(steps, "step")}, and is this share of the absolute reward`;
    }
    const shares = new Float64Array(buckets.length);
    terms.forEach((term, index) => (shares[term.bucket] += sizes[index] / total));
    for (const { index, share, mute, solo, element } of this.sections.filter((it) => it.index !== null)) {
      setText(share, percent(shares[index]));
      element.classList.toggle("muted", buckets[index].muted);
      if (mute && !store.held) [mute.ariaPressed, solo.ariaPressed] = [buckets[index].muted, this.isSolo(index)];
    }
    const [low, high] = bounds.map((bound) => bound !== null && amount(bound));
    const limits = [low && `at least ${low}`, high && `at most ${high}`].filter(Boolean);
    const proviso = outOfRange.length ? ` if its signals are in range. ${outOfRange.join(" ")}` : ".";
    setText(this.bounds, limits.length ? `One step pays ${limits.join(" and ")}${proviso}` : "");
  }
}
