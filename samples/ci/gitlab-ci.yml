# Include this from .gitlab-ci.yml, then set under Settings > CI/CD > Variables:
#   LINEAGEKIT_GIT_URL   the git URL of lineagekit, ending in @<tag or commit>
#   COMMENT_TOKEN        optional, masked: a project access token with the Reporter role and the `api` scope
#   OPENMETADATA_URL     optional: the catalog that the default branch is pushed to
#   LINEAGEKIT_TOKEN     masked and protected: that catalog's token
#   LINEAGE_SITE         optional: `true` publishes the pages and the explorer on GitLab Pages, in place of any site
#                        that is there. First see who may read it, under Settings > General > Visibility
.lineage:
  image: python:3.12
  variables:
    PROJECT: . # the folder that holds lineagekit.toml or dbt_project.yml
    DOCS: docs/lineage
    DBT_ADAPTER: "" # for a dbt project, its adapter, such as dbt-snowflake
  before_script:
    # Add whatever your Polars pipelines import.
    - pip install "lineagekit[fast] @ git+$LINEAGEKIT_GIT_URL"
    - |
      if [ -n "$DBT_ADAPTER" ]; then
        pip install dbt-core "$DBT_ADAPTER"
        dbt deps --project-dir "$PROJECT"
      fi

lineage-diff:
  extends: .lineage
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # the merge base needs the history
    # GIT_SUBMODULE_STRATEGY: recursive # if the project reads files in submodules
  script:
    - |
      # A merged-results pipeline runs on top of the target's newest commit; any other, of the merge base.
      base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      lineagekit diff "$base..." "$PROJECT" --format markdown > lineage.md
  after_script:
    - cat lineage.md
    - |
      if [ -n "$COMMENT_TOKEN" ] && [ -s lineage.md ]; then python - <<'PYTHON'
      import os, pathlib, httpx

      env = os.environ
      api = httpx.Client(base_url=env["CI_API_V4_URL"], headers={"PRIVATE-TOKEN": env["COMMENT_TOKEN"]})
      notes = f"projects/{env['CI_MERGE_REQUEST_PROJECT_ID']}/merge_requests/{env['CI_MERGE_REQUEST_IID']}/notes"
      me = api.get("user").raise_for_status().json()["id"]
      latest = api.get(notes, params={"per_page": 100, "order_by": "updated_at"}).raise_for_status().json()
      ours = [note for note in latest if note["author"]["id"] == me and "<!-- lineagekit diff -->" in note["body"]]
      method, url = ("PUT", f"{notes}/{ours[0]['id']}") if ours else ("POST", notes)
      api.request(method, url, json={"body": pathlib.Path("lineage.md").read_text("utf-8")}).raise_for_status()
      PYTHON
      fi
  artifacts:
    when: always
    expose_as: Lineage
    paths: [lineage.md]

lineage-docs:
  extends: .lineage
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - lineagekit build "$PROJECT" --out "$DOCS" --check

lineage-publish:
  extends: .lineage
  stage: deploy
  resource_group: lineage-catalog
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $OPENMETADATA_URL
  script:
    - lineagekit push openmetadata "$PROJECT" --url "$OPENMETADATA_URL"

lineage-site:
  extends: .lineage
  stage: deploy
  # Off unless you turn it on: a Pages site may be public even where its project is private.
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $LINEAGE_SITE == "true"
  variables:
    SITE: $CI_PROJECT_DIR/lineage-site
  script:
    - pip install "mkdocs<2" "mkdocs-material<10"
    - |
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
  pages: # needs GitLab 17.10
    publish: lineage-site
