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
    - when: { method: GET, path: /alerts/queries/alerts/v2 }
      reply:
        json: { resources: [det-7, det-2, det-5], meta: { pagination: { offset: 0, limit: 3, total: 12 } } }
    - when: { method: POST, path: /alerts/entities/alerts/v2 }
      reply:
        json:
          resources: # out of order: the server has to sort them again
            - { composite_id: det-5, severity: 50, name: Unusual login }
            - { composite_id: det-7, severity: 90, name: Ransomware }
            - { composite_id: det-2, severity: 70, name: Credential dump }
# The server reports a failure of the API as a success with an error inside.
failsWhen: { "$.results[0].error": { $type: string } }
