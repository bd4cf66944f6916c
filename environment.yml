# A CPU environment for conda and Binder. pyproject.toml lists the dependencies; only torch comes from conda-forge.
name: pclip
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pytorch-cpu
  - torchvision
  - pip
  - pip:
      - --editable .[book]
