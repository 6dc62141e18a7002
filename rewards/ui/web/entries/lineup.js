import { adapt } from "../adapter.js";
import { Lineup } from "../lineup.js";

export default adapt(Lineup);
