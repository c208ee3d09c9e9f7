name: Detections
isolate: test # so each test sees the server sign in
tests:
  - name: trades its credentials for a token, and uses it
    steps:
      - tool: falcon_search_detections
        expect:
          $.results[*].composite_id: [det-7, det-2, det-5]
      - backend: falcon
        expect:
          data:
            - { path: /oauth2/token, text: client_id=example-id&client_secret=example-secret }
            - { headers: { authorization: Bearer example-token } }
            - { headers: { authorization: Bearer example-token } }

  - name: finds the three most severe detections
    steps:
      - tool: falcon_search_detections
        arguments: { filter: "status:'new'", sort: severity.desc, limit: 3 }
        expect:
          $.results:
            - { severity: 90, name: Ransomware }
            - { severity: 70, name: Credential dump }
            - { severity: 50, name: Unusual login }
          $.pagination.total: 12
      - backend: falcon
        expect:
          $[1].query: { filter: "status:'new'", sort: severity.desc, limit: "3" }
          $[2].json: { composite_ids: [det-7, det-2, det-5] }

  - name: names the missing scope after a 403
    backends:
      falcon:
        - when: { path: /alerts/queries/alerts/v2 }
          reply: { status: 403, json: { errors: [{ message: access denied }] } }
    tool: falcon_search_detections
    expect:
      error: Permission denied
      $.results: [{ required_scopes: ["Alerts:read"], details: { status_code: 403 } }]

  - name: reports a 429, and does not try again
    backends:
      falcon:
        - when: { path: /alerts/queries/alerts/v2 }
          reply: { status: 429, headers: { retry-after: 1 }, json: { errors: [{ message: slow down }] } }
    steps:
      - tool: falcon_search_detections
        expect:
          error: Rate limit exceeded
          $.results: [{ details: { status_code: 429 } }]
      - backend: falcon
        expect:
          $[*].path: [/oauth2/token, /alerts/queries/alerts/v2]
