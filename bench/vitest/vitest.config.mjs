// The package is left to Node, as an installed one is.
export default { test: { server: { deps: { external: [/dist/] } } } };
