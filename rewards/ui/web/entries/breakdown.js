import { adapt } from "../adapter.js";
import { Breakdown } from "../breakdown/breakdown.js";

export default adapt(Breakdown);
