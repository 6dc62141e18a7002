// The reader's sliders as arguments for the `rewards` command, to send back to the author.
import { h, setText } from "./dom.js";

const shellWord = (word) => (/^[\w.=+/-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

export class Settings {
  /** `start` has the knobs of the spec as it was opened, the flags that the author's other edits need, and any hint. */
  constructor(store, start) {
    Object.assign(this, { store, start });
    this.text = h("code");
    this.copy = h("button", { type: "button", onclick: () => this.toClipboard() });
    const onclick = () => {
      store.local.clear();
      store.onChange();
    };
    this.reset = h("button", { type: "button", onclick }, "Start again");
    this.element = h("div", { class: "settings" }, h("span", null, "Your settings"), this.text, this.copy, this.reset);
    if (start.hint) this.element.append(h("small", null, start.hint));
  }

  draw() {
    const { store, start } = this;
    const changed = [...store.knobs.keys()].filter((name) => store.value(name) !== start.original[name]);
    const flags = [...start.flags, ...changed.map((name) => ["--set", `${name}=${store.value(name)}`])];
    // A value that starts with a dash would be read as a flag of its own.
    const words = flags.flatMap((pair) => (pair[1].startsWith("-") ? pair.join("=") : pair));
    setText(this.text, words.map(shellWord).join(" "));
    setText(this.copy, "Copy");
    this.copy.disabled = !words.length;
    this.reset.disabled = !store.moved.length;
    this.element.classList.toggle("untouched", !store.moved.length);
  }

  async toClipboard() {
    try {
      await navigator.clipboard.writeText(this.text.textContent);
      setText(this.copy, "Copied");
    } catch {
      getSelection().selectAllChildren(this.text);
      setText(this.copy, document.execCommand("copy") ? "Copied" : "Selected: now copy it");
    }
  }
}
