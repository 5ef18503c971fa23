# Pushes the sample shop to OpenMetadata. From the repository's root:
#
#   export OPENMETADATA_URL=http://localhost:8585/api LINEAGEKIT_TOKEN=...
#   metadata ingest -c samples/openmetadata/workflow.yaml
source:
  type: custom-pipeline
  serviceName: lineagekit
  serviceConnection:
    config:
      type: CustomPipeline
      sourcePythonClass: lineagekit.runtime.connector.source.LineagekitSource
      # Every value is text, so "true" and numbers need their quotes.
      connectionOptions:
        path: samples/shop # a project, or a lineage.json
        create_missing: "true"
        prune: "true"
  sourceConfig:
    config:
      type: PipelineMetadata
sink:
  type: metadata-rest
  config: {}
workflowConfig:
  loggerLevel: INFO
  # By default a run succeeds though a tenth of its records fail.
  successThreshold: 100
  openMetadataServerConfig:
    hostPort: ${OPENMETADATA_URL}
    authProvider: openmetadata
    securityConfig:
      jwtToken: ${LINEAGEKIT_TOKEN}
