import { adapt } from "../adapter.js";
import { Hunt } from "../hunt/hunt.js";

export default adapt(Hunt);
