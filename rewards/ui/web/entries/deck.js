import { adapt } from "../adapter.js";
import { Deck } from "../deck.js";

export default adapt(Deck);
