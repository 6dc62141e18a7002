// How the app's views get recipes: from the address that ui/recipe_route.py gave them.
import { unpack } from "../unpack.js";

/** @import { Recipes } from "./follower.js" */

/**
 * @param {string} address  relative to the page
 * @returns {Recipes}
 */
export function recipesAt(address) {
  return {
    basis: address,
    async get(knobs) {
      const response = await fetch(`${address}?${new URLSearchParams(knobs.map((name) => ["knob", name]))}`);
      if (!response.ok) throw new Error(`The server has no recipe: ${response.status}`);
      return response.status === 204 ? null : unpack(new Uint8Array(await response.arrayBuffer()));
    },
  };
}
