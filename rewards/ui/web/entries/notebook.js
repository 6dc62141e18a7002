import { NotebookDesk } from "../notebook/desk.js";

export default {
  /** @param {{ model: any, el: HTMLElement }} widget */
  render({ model, el }) {
    const desk = new NotebookDesk(model, el);
    return () => desk.destroy();
  },
};
