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
  - Worked examples: [tutorial.md, messy-study.md, diagnostic-test.md]
  - Using a model: [models.md, preprocessing.md, study-design.md, panels.md, sites.md, calibration.md, assessment.md, cohorts.md, saved-models.md, reports.md]
  - Methods:
      - methods/auto.md
      - methods/nsc.md
      - methods/logistic.md
      - methods/lda-qda.md
      - methods/rank.md
      - methods/distance.md
      - methods/mfa.md
  - Your tools: [files.md, command-line.md, r.md, scikit-learn.md, switching.md]
  - Evidence: [validation.md, honesty.md, accuracy.md, speed.md]
  - api.md
  - development.md
