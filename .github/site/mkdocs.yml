site_name: ex
site_description: Senders and receivers for C++20
docs_dir: ../../docs
site_dir: ../../build/site
use_directory_urls: false
strict: true
hooks: [hooks.py]
extra_css: [site.css]
not_in_nav: /source/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.footer, toc.integrate, navigation.top, content.code.copy, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

plugins:
  - search:
      separator: '[\s\-:,()<>]+'  # so that `when_all` finds `ex::when_all(`

markdown_extensions:
  - tables
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # as GitHub makes anchors
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - {name: mermaid, class: mermaid, format: !!python/name:pymdownx.superfences.fence_code_format ""}

nav:
  - Home: index.md
  - The book:
      - Contents: tutorial/README.md
      - "Part one: Using ex":
          - tutorial/using/1_pool.md
          - tutorial/using/2_two_things.md
          - tutorial/using/3_errors.md
          - tutorial/coroutines.md
          - tutorial/using/4_tasks.md
          - tutorial/using/5_time_limits.md
          - tutorial/using/6_many_items.md
          - tutorial/using/7_channels.md
          - tutorial/using/8_shutting_down.md
          - tutorial/using/9_testing.md
          - tutorial/using/10_spawning.md
          - tutorial/using/11_shared_state.md
          - tutorial/using/12_select.md
          - tutorial/using/13_cancelling.md
          - tutorial/using/14_streams.md
          - tutorial/using/15_io.md
      - "Part two: How senders work":
          - tutorial/01_futures.md
          - tutorial/02_connect_start.md
          - tutorial/03_just.md
          - tutorial/04_then.md
          - tutorial/05_let_value.md
          - tutorial/06_sync_wait.md
          - tutorial/07_schedulers.md
          - tutorial/08_when_all.md
          - tutorial/09_cancellation.md
          - tutorial/10_standard_form.md
          - tutorial/11_pipeline.md
          - tutorial/12_task.md
          - tutorial/13_scope.md
          - tutorial/14_source.md
      - exercises.md
  - choosing.md
  - Recipes:
      - Contents: recipes/README.md
      - recipes/parallel_search.md
      - recipes/flaky_service.md
      - recipes/back_pressure.md
      - recipes/shared_cache.md
      - recipes/log_pipeline.md
      - recipes/frame_loop.md
      - recipes/build_graph.md
      - recipes/qt_window.md
      - recipes/tcp_server.md
      - recipes/http_service.md
      - recipes/job_runner.md
      - recipes/connection_pool.md
  - When it goes wrong:
      - errors.md
      - messages.md
      - pitfalls.md
      - debugging.md
      - inspecting.md
      - testing-your-code.md
  - Reference:
      - Contents: reference/README.md
      - reference/a-z.md
      - reference/algorithms.md
      - reference/schedulers.md
      - reference/tasks.md
      - reference/control.md
      - reference/streams.md
      - reference/sharing.md
      - reference/parallel.md
      - reference/bridges.md
      - reference/gpu.md
      - reference/core.md
      - reference/kit.md
  - glossary.md
  - migrating.md
  - adopting.md
  - extending.md
  - About the library:
      - guarantees.md
      - conformance.md
      - performance.md
      - platforms.md
      - changelog.md
  - Working on ex:
      - contributing.md
      - architecture.md
      - testing.md
