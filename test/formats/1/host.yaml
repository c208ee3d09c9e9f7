id: kiosk
revisions: [2025-06-18, 2025-11-25]
surfaces: [tools, resources]
features: [sampling]
limits:
  - { rule: tool-count, most: 1 }
  - { rule: description-length, most: 20, effect: degraded, source: the kiosk's manual, date: 2026-10 }
