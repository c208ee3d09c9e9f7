server: { command: node server.mjs }
vars:
  editorPort: ${env.EDITOR_PORT:-8091}
  control: ${root}/control.mjs
  scene: test-${unique} # all suites share one editor, so each has a scene of its own
