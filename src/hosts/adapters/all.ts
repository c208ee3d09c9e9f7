import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { geminiCli } from "./gemini-cli.js";
import { opencode } from "./opencode.js";

export const ADAPTERS = [claudeCode, codex, geminiCli, opencode];
