// The modules directly in `web` have no types, so whatever is imported from one is `any`.
// A module in a subfolder keeps its own types, and esbuild refuses an import that doesn't exist.
declare module "*.js";
