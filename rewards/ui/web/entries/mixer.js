import { adapt } from "../adapter.js";
import { Mixer } from "../mixer.js";

export default adapt(Mixer);
