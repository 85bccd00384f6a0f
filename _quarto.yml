project:
  type: website
  output-dir: _docs

format:
  html:
    theme: default
    css: styles.css
    toc: true
    toc-depth: 2
    html-math-method: katex
    tbl-colwidths: false
    filters: [fold_imports.lua]
    grid:
      body-width: 1000px
      margin-width: 170px

website:
  title: turbocf_cbmf
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 2
    contents:
      - text: Start here
        href: index.ipynb
      - section: Guides
        contents:
          - guides/your_file.ipynb
          - guides/ratings.ipynb
          - guides/choosing.ipynb
          - guides/tuning.ipynb
          - guides/updates.ipynb
          - guides/scale.ipynb
          - guides/other_libraries.ipynb
          - guides/benchmarks.ipynb
          - guides/contributing.ipynb
      - section: The papers
        contents:
          - experiments/turbo_cf.ipynb
          - experiments/cbmf.ipynb
      - reference.ipynb
      - section: The source
        contents:
          - section: Data
            contents:
              - api/data/interactions.ipynb
              - api/data/ids.ipynb
              - api/data/cleaning.ipynb
              - api/data/splits.ipynb
              - api/data/joining.ipynb
              - api/data/frames.ipynb
              - api/data/generated.ipynb
              - api/data/datasets.ipynb
              - api/data/downloads.ipynb
          - section: Every model
            contents:
              - api/models/base.ipynb
              - api/models/catalogue.ipynb
              - api/models/popularity.ipynb
              - api/checks.ipynb
              - api/display.ipynb
          - section: Turbo-CF
            contents:
              - api/filtering/turbocf.ipynb
              - api/filtering/graph.ipynb
              - api/filtering/filters.ipynb
              - api/filtering/pruning.ipynb
              - api/filtering/base.ipynb
              - api/filtering/gfcf.ipynb
              - api/filtering/bank.ipynb
              - api/filtering/bank_terms.ipynb
              - api/filtering/bank_fitting.ipynb
          - section: Factorization
            contents:
              - api/factorization/mf.ipynb
              - api/factorization/base.ipynb
              - api/factorization/ratings.ipynb
              - api/factorization/factors.ipynb
              - api/factorization/vectors.ipynb
              - api/factorization/biases.ipynb
              - api/factorization/sgd.ipynb
              - api/factorization/least_squares.ipynb
              - api/factorization/svdpp.ipynb
              - api/factorization/fanmf.ipynb
              - api/factorization/bayesian.ipynb
              - api/factorization/gibbs.ipynb
              - api/factorization/fold_in.ipynb
          - section: CBMF
            contents:
              - api/communities/cbmf.ipynb
              - api/communities/louvain.ipynb
              - api/communities/moves.ipynb
              - api/communities/resizing.ipynb
              - api/communities/partition.ipynb
              - api/communities/blocks.ipynb
              - api/communities/blend.ipynb
          - section: Evaluation and tuning
            contents:
              - api/evaluation/ranking.ipynb
              - api/evaluation/ratings.ipynb
              - api/evaluation/cross_validation.ipynb
              - api/evaluation/comparison.ipynb
              - api/evaluation/community_sweep.ipynb
              - api/tuning/search.ipynb
              - api/tuning/turbocf_trials.ipynb
              - api/tuning/grid_kernel.ipynb
          - section: Plots
            contents:
              - api/plots/data.ipynb
              - api/plots/models.ipynb
              - api/plots/results.ipynb
              - api/plots/axes.ipynb
          - section: Files
            contents:
              - api/files/reading.ipynb
              - api/files/text.ipynb
              - api/files/columns.ipynb
              - api/files/cells.ipynb
              - api/files/saving.ipynb
              - api/files/archives.ipynb
              - api/files/writing.ipynb
              - api/cli.ipynb
          - section: Engines
            contents:
              - api/engines/interface.ipynb
              - api/engines/devices.ipynb
              - api/engines/threads.ipynb
              - api/engines/lanes.ipynb
              - api/engines/products.ipynb
              - api/engines/topk.ipynb
              - api/engines/cpu.ipynb
              - api/engines/layout.ipynb
              - api/engines/strips.ipynb
              - api/engines/stored.ipynb
              - api/engines/passes.ipynb
              - api/engines/streamed.ipynb
              - api/engines/limits.ipynb
              - api/engines/blas.ipynb
              - api/engines/cluster.ipynb
          - section: The GPU engine
            contents:
              - api/engines/gpu/engine.ipynb
              - api/engines/gpu/products.ipynb
              - api/engines/gpu/passes.ipynb
              - api/engines/gpu/topk.ipynb
              - api/engines/gpu/memory.ipynb
