# First-person verdicts, and each political group's guess for each other one.
defaults:
  - /llm@llm: deepseek
  - _self_

moderators:
  - name: llm
    kind: llm
    llm: ${panel.llm}
    groups: [Democrat, Republican, Independent]
