// The reader's sliders as a `rewards score` command, to run or to send back to the author.
import { h, setText } from "./dom.js";

const shellWord = (word) => (/^(?!=)[\w.=+/-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

function specLink({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  return h("a", { href, download: name }, "Download the spec");
}

export class Settings {
  /** `command` is what `ScoreCommand.as_data` gives. */
  constructor(store, command) {
    Object.assign(this, { store, command });
    this.text = h("code");
    this.copy = h("button", { type: "button", onclick: () => this.toClipboard() });
    const onclick = () => {
      store.local.clear();
      store.onChange();
    };
    this.reset = h("button", { type: "button", onclick }, "Start again");
    this.reset.hidden = [...store.knobs.values()].every((knob) => knob.locked);
    const label = h("span", null, command.label ?? "Your settings");
    this.element = h("div", { class: "settings" }, label, this.text, this.copy);
    if (command.download) this.element.append(specLink(command.download));
    this.element.append(this.reset);
    if (command.hint) this.element.append(h("small", null, command.hint));
  }

  draw() {
    const { store, command } = this;
    const flags = command.knobs.flatMap(([name, start, authors]) => {
      const value = store.local.get(name) ?? authors;
      if (value === start) return [];
      // A name that starts with a dash would be read as a flag of its own.
      return name.startsWith("-") ? `--set=${name}=${value}` : ["--set", `${name}=${value}`];
    });
    setText(this.text, [...command.words, ...flags].map(shellWord).join(" "));
    setText(this.copy, "Copy");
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
