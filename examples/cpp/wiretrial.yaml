vars:
  cache: ${env.WIRETRIAL_CACHE:-${env.HOME}/.cache/wiretrial}
  program: ${env.MCP_SERVER_PATH:-${cache}/cpp/bin/mcp-cpp-server}
server:
  command: ["${program}"] # runs in the workspace, and reads CLANGD_PATH, which .env sets
requires: ["${program}", "${env.CLANGD_PATH}", cmake, make, c++]
env: { CMAKE_EXPORT_COMPILE_COMMANDS: "ON" }
protocol: 2025-06-18 # it never answers a client that offers a later one
