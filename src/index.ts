export { connect } from "./code/connect.js";
export { defineSuite, runSuite } from "./code/run-suite.js";
export type { Backend, CallOptions, Connection, Mcp, Reply, Workspace } from "./code/types.js";
export type { HostVerdict } from "./core/events.js";
export type { Report } from "./core/summary.js";
export type { Contract } from "./protocol/contract.js";
export { checkHost } from "./rules/hosts/check-host.js";
export type { HostProfile } from "./rules/hosts/profile.js";
export type { Config, Suite } from "./suite/input-types.js";
