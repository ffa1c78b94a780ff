import js from "@eslint/js";
import { globalIgnores } from "eslint/config";
import globals from "globals";

export default [
  globalIgnores([".venv/"]),
  js.configs.recommended,
  { files: ["vi_helpers/**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
];
