import { adapt } from "../adapter.js";
import { Player } from "../player.js";

export default adapt(Player);
