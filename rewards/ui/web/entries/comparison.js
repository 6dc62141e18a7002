import { adapt } from "../adapter.js";
import { ComparisonCards } from "../compare/cards.js";

export default adapt(ComparisonCards);
