# A CPU environment for conda and Binder. pyproject.toml lists the dependencies; only torch comes from conda-forge.
name: pclip
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12 # Binder ignores a range
  - pytorch-cpu
  - torchvision
  - pip
  - pip:
      - --editable .[book]
