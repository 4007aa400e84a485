site_name: natal
site_dir: build-manual
use_directory_urls: false
theme:
  name: mkdocs
  highlightjs: false  # which would come from another site
extra_css: [manual.css]
hooks: [scripts/manual_hooks.py]
markdown_extensions: [tables, fenced_code]
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
not_in_nav: /data/

nav:
  - Home: index.md
  - Start: [installing.md, tutorial.md, recipes.md, gallery.md, enzo.md]
  - Running: [problems.md, keys.md, python.md, output.md, analysis.md, view.md, parallel.md]
  - Physics:
      - method.md
      - high-order.md
      - diffusion.md
      - source-terms.md
      - gravity.md
      - particles.md
      - stars.md
      - protostars.md
      - feedback.md
      - supernovae.md
      - chemistry.md
      - interstellar.md
      - rays.md
      - radiation.md
  - Results: [validation.md, performance.md, cluster.md, driven-cloud.md, mass-function.md, heated-cloud.md, first-core.md, protostellar-disc.md, galactic-disc.md]
  - Libraries: [nbody.md, longwave.md, staging.md]
  - Code: [design.md, extending.md]
  - Glossary: glossary.md
