import { adapt } from "../adapter.js";
import { Arena } from "../arena.js";

export default adapt(Arena);
