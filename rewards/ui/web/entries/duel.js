import { adapt } from "../adapter.js";
import { Duel } from "../duel.js";

export default adapt(Duel);
