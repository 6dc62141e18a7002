import { adapt } from "../adapter.js";
import { FitChart } from "../fit/fit_chart.js";

export default adapt(FitChart);
