site_name: hdlssstat
theme: readthedocs
markdown_extensions: [tables, fenced_code]
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: true
            heading_level: 3
            members_order: source
            filters: ["!^_", "!^of$", "!^blocks$"]
nav:
  - index.md
  - Tasks: [study.md, diagnostic-test.md, sites.md]
  - Reference:
      - models.md
      - methods/auto.md
      - methods/named.md
      - files.md
      - preprocessing.md
      - study-design.md
      - panels.md
      - calibration.md
      - assessment.md
      - saved-models.md
      - reports.md
      - api.md
  - Your tools: [r.md, command-line.md, scikit-learn.md, switching.md]
  - Evidence: [validation.md, honesty.md, accuracy.md, speed.md]
  - development.md
