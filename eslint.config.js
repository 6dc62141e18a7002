import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

export default defineConfig([
  globalIgnores(["rewards/ui/web/*.js", "rewards/ui/web/bundles"]),
  { files: ["rewards/ui/web/*/**/*.js"], extends: [js.configs.recommended], languageOptions: { globals: globals.browser } },
]);
