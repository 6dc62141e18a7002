// For each packed case named on the command line: what the views would show with its knobs moved, as a line of JSON.
import { readFileSync } from "node:fs";
import { fairnessNow } from "../../rewards/ui/web/groups/fairness.js";
import { pushesNow } from "../../rewards/ui/web/groups/members.js";
import { Standing } from "../../rewards/ui/web/groups/standing.js";
import { groupsNow } from "../../rewards/ui/web/groups/summary.js";
import { Store } from "../../rewards/ui/web/store.js";
import { unpack } from "../../rewards/ui/web/unpack.js";

for (const path of process.argv.slice(2)) {
  const { data, bulk, moved } = unpack(new Uint8Array(readFileSync(path)));
  const sent = [];
  const store = new Store(
    (action) => sent.push(action),
    () => {},
  );
  store.update(data.panel, true);
  for (const [name, value] of Object.entries(moved)) store.move(name, value, "drag");
  const coefficients = store.coefficients();
  const state = { data, bulk, coefficients };
  const shown = {
    sent,
    groups: data.groups && groupsNow(store, state),
    advantages: data.groups && [...new Standing(store, bulk.cohort, data.groups.rule, coefficients).advantages],
    fairness: data.fairness && fairnessNow(store, state),
    lineup: data.pushes && pushesNow(store, data, bulk, coefficients),
  };
  console.log(JSON.stringify(shown));
}
