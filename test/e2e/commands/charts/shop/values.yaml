image: app:1
replicas: 2  # If null, the manifest has none.
worker: worker
settings: true
migrateCpu: 500m
smokeCpu: 250m
