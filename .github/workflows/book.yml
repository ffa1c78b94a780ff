# Publishes the book to GitHub Pages. docs/book.md says how to turn it on.
name: Book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - run: pip install --editable ".[book]"
      - name: Build the book, with the term file that the variable TERM_FILE names
        env:
          TERM_FILE: ${{ vars.TERM_FILE }}
        run: vi-course book --out build/book ${TERM_FILE:+--term "$TERM_FILE"}
      - uses: actions/upload-pages-artifact@v4
        with:
          path: build/book

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.publish.outputs.page_url }}
    steps:
      - id: publish
        uses: actions/deploy-pages@v4
