adk:
  title: Agent Development Kit
  summary: Builds, evaluates and deploys AI agents in code.
  category: AI/ML
  area: cloud
  sources:
    - https://adk.dev/llms.txt
    - pypi:google-adk
  neighbours: [gemini-api, vertex-ai, workflows]
alloydb:
  title: AlloyDB
  summary: Runs PostgreSQL-compatible clusters and instances.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/alloydb/docs
  neighbours: [cloud-sql, spanner, bigquery]
app-engine:
  title: App Engine
  summary: Hosts web applications as versioned services.
  category: Web and app hosting
  area: cloud
  sources:
    - https://docs.cloud.google.com/appengine/docs
  neighbours: [cloud-run, firebase, compute-engine]
artifact-registry:
  title: Artifact Registry
  summary: Stores container images and language packages.
  category: Developer tools
  area: cloud
  sources:
    - https://docs.cloud.google.com/artifact-registry/docs
  neighbours: [cloud-storage, cloud-run, gke]
bigquery:
  title: BigQuery
  summary: Stores and queries analytical data in datasets and tables.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/bigquery/docs
    - pypi:google-cloud-bigquery
  neighbours: [cloud-sql, spanner, bigtable, cloud-storage]
bigtable:
  title: Bigtable
  summary: Stores wide-column rows for low-latency reads and writes.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/bigtable/docs
    - pypi:google-cloud-bigtable
  neighbours: [bigquery, spanner, memorystore]
cloud-armor:
  title: Cloud Armor
  summary: Filters web traffic with security policies and rate limits.
  category: Security and identity
  area: cloud
  sources:
    - https://docs.cloud.google.com/armor/docs
  neighbours: [load-balancing, iap, iam]
cloud-billing:
  title: Cloud Billing
  summary: Manages billing accounts, budgets and cost reports.
  category: Management tools
  area: cloud
  sources:
    - https://docs.cloud.google.com/billing/docs
  neighbours: [resource-manager, iam, bigquery]
cloud-kms:
  title: Cloud KMS
  summary: Creates, rotates and uses encryption keys.
  category: Security and identity
  area: cloud
  sources:
    - https://docs.cloud.google.com/kms/docs
    - pypi:google-cloud-kms
  neighbours: [secret-manager, iam, cloud-storage]
cloud-logging:
  title: Cloud Logging
  summary: Collects, searches and routes logs.
  category: Management tools
  area: cloud
  sources:
    - https://docs.cloud.google.com/logging/docs
    - pypi:google-cloud-logging
  neighbours: [pubsub, bigquery, cloud-storage]
cloud-run:
  title: Cloud Run
  summary: Runs containers as serverless services and jobs.
  category: Web and app hosting
  area: cloud
  sources:
    - https://docs.cloud.google.com/run/docs
  neighbours: [gke, app-engine, compute-engine]
cloud-sql:
  title: Cloud SQL
  summary: Runs managed MySQL, PostgreSQL and SQL Server instances.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/sql/docs
  neighbours: [alloydb, spanner, bigquery]
cloud-storage:
  title: Cloud Storage
  summary: Keeps files as objects in buckets.
  category: Infrastructure
  area: cloud
  sources:
    - https://docs.cloud.google.com/storage/docs
    - pypi:google-cloud-storage
  neighbours: [bigquery, artifact-registry, bigtable]
compute-engine:
  title: Compute Engine
  summary: Runs virtual machines with their disks and images.
  category: Infrastructure
  area: cloud
  sources:
    - https://docs.cloud.google.com/compute/docs
  neighbours: [gke, cloud-run, load-balancing]
dataflow:
  title: Dataflow
  summary: Runs Apache Beam batch and streaming pipelines.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/dataflow/docs
  neighbours: [pubsub, dataform, datastream]
dataform:
  title: Dataform
  summary: Builds and schedules SQL transformation workflows.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/dataform/docs
  neighbours: [bigquery, dataflow, workflows]
datastream:
  title: Datastream
  summary: Replicates database changes as they happen.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/datastream/docs
  neighbours: [dataflow, pubsub, cloud-sql]
firebase:
  title: Firebase
  summary: Gives mobile and web apps sign-in, data and hosting.
  category: Web and app hosting
  area: cloud
  sources:
    - https://firebase.google.com/docs
    - npm:firebase-tools
  neighbours: [app-engine, cloud-run, cloud-storage]
gcloud:
  title: Google Cloud CLI
  summary: Installs, configures and signs in the gcloud command.
  category: Developer tools
  area: cloud
  sources:
    - https://docs.cloud.google.com/sdk/docs
  neighbours: [iam, resource-manager, compute-engine]
gemini-api:
  title: Gemini API
  summary: Calls Gemini models for text, images, tools and embeddings.
  category: AI/ML
  area: cloud
  sources:
    - https://ai.google.dev/gemini-api/docs
    - pypi:google-genai
  neighbours: [vertex-ai, adk, firebase]
gke:
  title: Google Kubernetes Engine
  summary: Runs Kubernetes clusters and their workloads.
  category: Infrastructure
  area: cloud
  sources:
    - https://docs.cloud.google.com/kubernetes-engine/docs
  neighbours: [cloud-run, compute-engine, artifact-registry]
iam:
  title: Identity and Access Management
  summary: Grants roles and manages service accounts.
  category: Security and identity
  area: cloud
  sources:
    - https://docs.cloud.google.com/iam/docs
  neighbours: [iap, resource-manager, secret-manager]
iap:
  title: Identity-Aware Proxy
  summary: Puts a sign-in check in front of applications and machines.
  category: Security and identity
  area: cloud
  sources:
    - https://docs.cloud.google.com/iap/docs
  neighbours: [iam, cloud-armor, load-balancing]
load-balancing:
  title: Cloud Load Balancing
  summary: Spreads traffic over backends, with health checks.
  category: Infrastructure
  area: cloud
  sources:
    - https://docs.cloud.google.com/load-balancing/docs
  neighbours: [cloud-armor, compute-engine, gke]
memorystore:
  title: Memorystore
  summary: Runs managed Redis, Valkey and Memcached caches.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/memorystore/docs
  neighbours: [bigtable, cloud-sql, spanner]
pubsub:
  title: Pub/Sub
  summary: Passes messages through topics and subscriptions.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/pubsub/docs
    - pypi:google-cloud-pubsub
  neighbours: [dataflow, workflows, datastream]
resource-manager:
  title: Resource Manager
  summary: Organises projects, folders and organisation policies.
  category: Management tools
  area: cloud
  sources:
    - https://docs.cloud.google.com/resource-manager/docs
  neighbours: [iam, cloud-billing, gcloud]
secret-manager:
  title: Secret Manager
  summary: Stores and versions passwords and API keys.
  category: Security and identity
  area: cloud
  sources:
    - https://docs.cloud.google.com/secret-manager/docs
    - pypi:google-cloud-secret-manager
  neighbours: [cloud-kms, iam, cloud-storage]
spanner:
  title: Spanner
  summary: Runs globally distributed relational databases.
  category: Databases and analytics
  area: cloud
  sources:
    - https://docs.cloud.google.com/spanner/docs
    - pypi:google-cloud-spanner
  neighbours: [cloud-sql, alloydb, bigtable]
vertex-ai:
  title: Vertex AI
  summary: Trains, deploys and serves machine learning models.
  category: AI/ML
  area: cloud
  sources:
    - https://docs.cloud.google.com/vertex-ai/docs
  neighbours: [gemini-api, adk, bigquery]
workflows:
  title: Workflows
  summary: Chains services and API calls as YAML steps.
  category: Developer tools
  area: cloud
  sources:
    - https://docs.cloud.google.com/workflows/docs
  neighbours: [pubsub, cloud-run, dataform]
