vars:
  program: ${env.WIRETRIAL_CACHE:-${env.HOME}/.cache/wiretrial}/falcon/bin/falcon-mcp
requires: ["${program}"]
server:
  command: ["${program}", --modules, detections]
  inheritEnv: false # your own credentials and proxies stay out,
  env:
    PYTHON_DOTENV_DISABLED: "1" # also those in a .env file
    FALCON_BASE_URL: ${backend.falcon}
    FALCON_CLIENT_ID: example-id
    FALCON_CLIENT_SECRET: example-secret
backends:
  falcon:
    - when: { method: POST, path: /oauth2/token }
      reply: { status: 201, json: { access_token: example-token, expires_in: 1799 } }
# The server reports a failure of the API as a success with an error inside.
failsWhen: { "$.results[0].error": { $type: string } }
