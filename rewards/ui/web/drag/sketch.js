// Redraws an SVG from plain objects. Making real elements on each frame, only to compare them, took most of its script.

/** @typedef {Sketch | Node | string} Part */

let isSketching = false;

/** Whether `svg` in dom.js is to give a sketch in place of an element. */
export const sketching = () => isSketching;

/** What an SVG element is to be. */
export class Sketch {
  /**
   * @param {string} tag
   * @param {Record<string, any> | null | undefined} attributes
   * @param {unknown[]} children
   */
  constructor(tag, attributes, children) {
    this.tag = tag;
    this.attributes = attributes ?? {};
    this.parts = partsOf(children, []);
  }

  /** @returns {Element} */
  element() {
    const element = document.createElementNS("http://www.w3.org/2000/svg", this.tag);
    for (const [name, value] of Object.entries(this.attributes)) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else setAttribute(element, name, value);
    }
    element.append(...this.parts.map(made));
    return element;
  }
}

/** @type {WeakMap<Element, Part[]>} */
const drawn = new WeakMap();

/**
 * Make an SVG's children what `render` gives, by changing those that it has. Nothing else may change them.
 * @param {Element} plot
 * @param {() => unknown[]} render
 */
export function redraw(plot, render) {
  const was = isSketching;
  isSketching = true;
  try {
    const parts = partsOf(render().flat(Infinity).filter(Boolean), []);
    update(plot, drawn.get(plot) ?? [], parts);
    drawn.set(plot, parts);
  } finally {
    isSketching = was;
  }
}

/**
 * @param {unknown[]} children  in nested lists, with gaps
 * @param {Part[]} parts
 */
function partsOf(children, parts) {
  for (const child of children) {
    if (Array.isArray(child)) partsOf(child, parts);
    else if (child instanceof Sketch || child instanceof Node) parts.push(child);
    else if (child != null && child !== false) parts.push(String(child));
  }
  return parts;
}

/** @type {(part: Part) => Node | string} */
const made = (part) => (part instanceof Sketch ? part.element() : part);

/** @type {(element: Element, name: string, value: any) => void} */
function setAttribute(element, name, value) {
  if (value == null || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}

/**
 * @param {Element} parent
 * @param {Part[]} before  one for each of its nodes
 * @param {Part[]} parts
 */
function update(parent, before, parts) {
  let node = parent.firstChild;
  for (let at = 0; at < Math.max(before.length, parts.length); at++) {
    const [old, part, next] = [before[at], parts[at], node?.nextSibling ?? null];
    if (!node) parent.append(made(part));
    else if (part === undefined) node.remove();
    else if (old instanceof Sketch && part instanceof Sketch && old.tag === part.tag) {
      change(/** @type {Element} */ (node), old, part);
    } else if (old !== part) {
      if (typeof old === "string" && typeof part === "string") node.nodeValue = part;
      else node.replaceWith(made(part));
    }
    node = next;
  }
}

/** @type {(element: Element, old: Sketch, now: Sketch) => void} */
function change(element, old, now) {
  for (const name in old.attributes) if (!(name in now.attributes)) element.removeAttribute(name);
  for (const name in now.attributes) {
    const value = now.attributes[name];
    if (value !== old.attributes[name] && !name.startsWith("on")) setAttribute(element, name, value);
  }
  const isSame = old.parts.length === now.parts.length && old.parts.every((part, at) => part === now.parts[at]);
  if (!isSame) update(element, old.parts, now.parts);
}
