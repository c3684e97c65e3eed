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
  - Use past work:
      - guide/work.md
      - guide/search.md
      - guide/why.md
      - guide/how.md
      - Browse and correct it: guide/viewer.md
  - Teach your agents:
      - guide/rules.md
      - guide/notes-and-facts.md
      - guide/scripts.md
      - guide/suggestions.md
      - guide/recall-hooks.md
  - Fill the memory:
      - guide/mining.md
      - guide/hooks.md
      - guide/chat-exports.md
      - guide/wings.md
      - guide/moving.md
  - Look after it:
      - guide/backup.md
      - guide/export.md
      - privacy.md
      - upgrading.md
      - troubleshooting.md
  - Connect your agents:
      - hosts/index.md
      - hosts/claude.md
      - hosts/codex.md
      - hosts/cursor.md
      - guide/cursor-hooks.md
      - hosts/gemini.md
      - hosts/copilot.md
      - hosts/antigravity.md
      - hosts/vscode.md
      - hosts/lmstudio.md
      - hosts/opencode.md
      - hosts/hermes.md
      - hosts/openclaw.md
      - guide/plugins.md
  - Share with a team:
      - team/index.md
      - team/postgres.md
  - Reference:
      - reference/commands.md
      - reference/tools.md
      - reference/configuration.md
      - guide/transcripts.md
      - storage.md
      - machines.md
      - architecture.md
      - benchmarks.md
