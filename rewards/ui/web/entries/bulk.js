export { default } from "../bulk.js";
