site_name: Hindbrain
site_description: A local memory for coding agents
docs_dir: website
# The site has no address yet, so its links must also work from a folder.
use_directory_urls: false

theme:
  name: material
  font: false # The default fonts come from Google.
  icon:
    logo: material/brain
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: teal
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: teal
      toggle: {icon: material/weather-sunny, name: Switch to light}

extra_css: [manual.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

# By default these are only notes, which --strict lets through.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Getting started: index.md
  - upgrading.md
  - Moving from MemPalace or Muscle Memory: guide/moving.md
  - Hosts:
      - hosts/index.md
      - hosts/claude.md
      - hosts/cursor.md
      - hosts/codex.md
      - hosts/gemini.md
      - hosts/copilot.md
      - hosts/antigravity.md
      - hosts/vscode.md
      - hosts/lmstudio.md
      - hosts/opencode.md
      - hosts/hermes.md
      - hosts/openclaw.md
      - guide/plugins.md
  - Memory:
      - guide/mining.md
      - guide/follow.md
      - guide/wings.md
      - guide/transcripts.md
      - guide/chat-exports.md
      - guide/search.md
      - guide/work.md
      - guide/why.md
      - guide/how.md
      - guide/notes-and-facts.md
      - guide/viewer.md
      - guide/export.md
      - guide/backup.md
  - Hooks:
      - guide/hooks.md
      - guide/recall-hooks.md
      - guide/cursor-hooks.md
  - Scripts:
      - guide/scripts.md
      - guide/suggestions.md
      - guide/rules.md
  - Team:
      - team/index.md
      - team/postgres.md
  - Reference:
      - reference/commands.md
      - reference/tools.md
      - reference/configuration.md
      - storage.md
  - machines.md
  - privacy.md
  - troubleshooting.md
  - architecture.md
  - benchmarks.md
