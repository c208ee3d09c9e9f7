export const runBy = {
  "docs/reference/auth.md": {
    "yaml auth": "auth/sign-in.e2e.mjs",
    "yaml steps": "auth/sign-in.e2e.mjs",
    "js keys": "auth/assert-auth.e2e.mjs",
    "sh login": "auth/login.e2e.mjs",
    "yaml client": "auth/login.e2e.mjs",
  },
  "docs/reference/backends.md": { "yaml recorded": "backends/recording.e2e.mjs" },
  "docs/reference/load.md": { "yaml crowd": "load/load.e2e.mjs" },
  "docs/reference/oauth.md": { "js script": ["auth/variants.test.mjs", 3], "ts playwright": "real/browser.test.mjs" },
  "docs/reference/several-users.md": {
    "yaml callers": "real/several-users.test.mjs",
    "yaml recipe": ["real/several-users.test.mjs", 5],
  },
};

export const projects = {};
