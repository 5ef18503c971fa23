# For the pre-commit framework: add this to .pre-commit-config.yaml.
# The hooks use the lineagekit of your own environment, which can import your pipelines.
repos:
  - repo: local
    hooks:
      - id: lineage-diff
        name: No breaking change to the lineage
        entry: lineagekit diff HEAD .
        language: system
        pass_filenames: false
        files: \.(sql|py|ya?ml|toml)$
      - id: lineage-docs
        name: The lineage docs are current
        entry: lineagekit build . --out docs/lineage --check
        language: system
        pass_filenames: false
        files: \.(sql|py|ya?ml|toml)$
