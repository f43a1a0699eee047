schema: paperclip/v1
agents:
  lead:
    role: cto
    capabilities: Plans changes and decides their order.
  developer:
    role: engineer
    capabilities: Writes code and its tests.
    inputs:
      env:
        GH_TOKEN:
          kind: secret
          requirement: optional
          description: A GitHub token, to open pull requests.
  reviewer:
    role: engineer
    capabilities: Reviews code for faults and clarity.
  tester:
    role: qa
    capabilities: Tries changes as a user would, and reports faults.
projects:
  product:
    status: in_progress
