# Builds the book and publishes it on the gh-pages branch, where Colab can open its notebooks too.
# Once, under Settings, Pages, choose "Deploy from a branch" and gh-pages.
name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: true

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/cache@v5
        with:
          path: ~/.cache/huggingface
          key: weights
      - run: make book
        env:
          PCLIP_REPOSITORY: ${{ github.repository }}
      - uses: actions/upload-artifact@v6
        with:
          name: site
          path: book/_build/html
          include-hidden-files: true

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: site
      - name: Replace the gh-pages branch
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --quiet --initial-branch gh-pages
          git add --all
          git -c user.name=pages -c user.email=pages@users.noreply.github.com commit --quiet --message "Build $GITHUB_SHA"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" gh-pages
