import js from "@eslint/js";
import { globalIgnores } from "eslint/config";
import globals from "globals";

export default [
  globalIgnores([".venv*/", "build/"]),
  js.configs.recommended,
  { files: ["vi_helpers/**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["vi_helpers/book/**/*.js"], languageOptions: { sourceType: "module" } },
];
