# `make docs` builds this. tools/site/pages.py adds the pages that are not in docs/.
site_name: Rough Justice for RL
site_dir: build/manual
strict: true
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
not_in_nav: /source/
hooks: [tools/site/pages.py]

theme:
  name: material
  font: false
  custom_dir: tools/site/theme
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme)", primary: blue grey, toggle: {icon: material/brightness-auto, name: Light theme}}
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey, toggle: {icon: material/weather-sunny, name: Dark theme}}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey, toggle: {icon: material/weather-night, name: As the system}}
extra:
  generator: false
  homepage: index.html # from disk, a link to the folder would list its files
  polyfills: [iframe-worker.js] # without one of this name, the offline plugin links another host's
extra_css: [manual.css]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search:
      separator: '[\s\-.,:;=()\[\]"/@]+' # so that each part of rj_env.play_match is found
      pipeline: [] # "own" is a stop word, and the stemmer would hide "parse" and "resume"
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [., training]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_members_full_path: true
            show_source: false
            show_bases: false
            show_signature_annotations: true
            separate_signature: true
            merge_init_into_class: true
            inherited_members: true
            members_order: source
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}

nav:
  - Start here:
      - Overview: index.md
      - install.md
      - tutorial.md
      - rules.md
  - How to:
      - Train: training.md
      - Score a bot: scoring.md
      - Get a verdict: verdicts.md
      - Write your own algorithm: own-algorithm.md
      - Use your own network: own-network.md
      - Study a population: populations.md
      - Search: search.md
      - Play at the terminal: play.md
      - Export a bot: export.md
      - Publish a web page: web.md
      - Use other libraries: libraries.md
      - Use JAX: jax.md
      - Contribute: contributing.md
  - Reference:
      - environment.md
      - algorithms.md
      - bots.md
      - other-rules.md
      - chance-games.md
      - benchmarks.md
      - commands.md
      - api.md
      - reference.md
      - changelog.md
  - Why:
      - results.md
      - solver.md
