schema: paperclip/v1
agents:
  editor:
    role: ceo
    capabilities: Chooses topics, writes briefs and edits drafts.
  researcher:
    role: researcher
    capabilities: Finds and summarises sources.
  writer:
    role: general
    capabilities: Writes and revises articles.
  fact-checker:
    role: qa
    capabilities: Checks a draft's claims against its sources.
projects:
  articles:
    status: in_progress
