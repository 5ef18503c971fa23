# Save as .github/workflows/lineage.yml, then set under Settings > Secrets and variables > Actions:
#   variable LINEAGEKIT_GIT_URL   the git URL of lineagekit, ending in @<tag or commit>
#   variable OPENMETADATA_URL     optional: the catalog that main is pushed to
#   secret   LINEAGEKIT_TOKEN     that catalog's token
#   variable LINEAGE_SITE         optional: `true` publishes the pages and the explorer on GitHub Pages, in place
#                                 of any site that is there. First see who may read it, under Settings > Pages
name: Lineage

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: lineage-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  PROJECT: . # the folder that holds lineagekit.toml or dbt_project.yml
  DOCS: docs/lineage
  DBT_ADAPTER: "" # for a dbt project, its adapter, such as dbt-snowflake
  LINEAGEKIT_GIT_URL: ${{ vars.LINEAGEKIT_GIT_URL }}

jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the merge base needs the history of both branches
          # submodules: recursive # if the project reads files in submodules
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        id: install
        # Add whatever your Polars pipelines import.
        run: |
          pip install "lineagekit[fast] @ git+$LINEAGEKIT_GIT_URL"
          if [ -n "$DBT_ADAPTER" ]; then
            pip install dbt-core "$DBT_ADAPTER"
            dbt deps --project-dir "$PROJECT"
          fi

      - name: Compare with the base
        id: diff
        run: |
          status=0
          lineagekit diff "origin/$GITHUB_BASE_REF..." "$PROJECT" --format markdown > "$RUNNER_TEMP/lineage.md" || status=$?
          if [ -s "$RUNNER_TEMP/lineage.md" ]; then
            cat "$RUNNER_TEMP/lineage.md" >> "$GITHUB_STEP_SUMMARY"
            echo "report=true" >> "$GITHUB_OUTPUT"
          fi
          exit "$status"

      - name: Comment
        # The token of a pull request from a fork cannot comment. The job summary has the same text.
        if: >-
          !cancelled() && steps.diff.outputs.report == 'true'
          && github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | contains("<!-- lineagekit diff -->"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/lineage.md"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/lineage.md"
          fi

      - name: Check that the docs are current
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: lineagekit build "$PROJECT" --out "$DOCS" --check

  publish:
    if: github.event_name == 'push' && vars.OPENMETADATA_URL != ''
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: |
          pip install "lineagekit[fast] @ git+$LINEAGEKIT_GIT_URL"
          if [ -n "$DBT_ADAPTER" ]; then
            pip install dbt-core "$DBT_ADAPTER"
            dbt deps --project-dir "$PROJECT"
          fi
      - name: Push to the catalog
        env:
          LINEAGEKIT_TOKEN: ${{ secrets.LINEAGEKIT_TOKEN }}
          OPENMETADATA_URL: ${{ vars.OPENMETADATA_URL }}
        run: lineagekit push openmetadata "$PROJECT" --url "$OPENMETADATA_URL"

  site:
    # Off unless you turn it on: a Pages site may be public even where its repository is private.
    if: github.event_name == 'push' && vars.LINEAGE_SITE == 'true'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: |
          pip install "lineagekit[fast] @ git+$LINEAGEKIT_GIT_URL" "mkdocs<2" "mkdocs-material<10"
          if [ -n "$DBT_ADAPTER" ]; then
            pip install dbt-core "$DBT_ADAPTER"
            dbt deps --project-dir "$PROJECT"
          fi
      - name: Make the site
        env:
          SITE: ${{ runner.temp }}/site
        run: |
          # Outside the repository, the pages link to `source_url` or else show the SQL.
          work=$(mktemp -d)
          lineagekit build "$PROJECT" --out "$work/docs"
          cat > "$work/mkdocs.yml" <<'YAML'
          site_name: Lineage
          theme: {name: material, font: false}
          nav: [Datasets: README.md, Explorer: explorer.html]
          exclude_docs: "*.json"
          markdown_extensions:
            - pymdownx.superfences:
                custom_fences: [{name: mermaid, class: mermaid}]
          YAML
          mkdocs build --strict --config-file "$work/mkdocs.yml" --site-dir "$SITE"
      - uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
