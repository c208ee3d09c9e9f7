server:
  command: node server.mjs
  url: http://127.0.0.1:${port}/mcp
  env: { PORT: "${port}", ISSUER: "${issuer}" }
auth: { kind: oauth, scopes: [notes:read] }
