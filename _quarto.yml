project:
  type: website
  output-dir: _docs

website:
  title: turbocf_cbmf
  search: true
  navbar:
    background: primary
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - index.ipynb
      - section: Guides
        contents: guides/*
      - section: Source and reference
        contents: api/**

format:
  html:
    theme: cosmo
    toc: true
