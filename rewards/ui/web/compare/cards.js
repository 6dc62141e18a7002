// The Compare page's cards. Python writes them, with every text escaped (views/compare); this passes on their clicks.

export class ComparisonCards {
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
      const { replay, pair } = /** @type {Element} */ (target).closest("button")?.dataset ?? {};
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

  destroy() {}
}
