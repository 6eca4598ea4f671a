# An autoscaling cluster on AWS, for Ray's cluster launcher. From the repository's root:
#   ray up cluster/launcher.yaml             # sends the nodes this machine's Ray token
#   ray dashboard cluster/launcher.yaml      # a tunnel to http://127.0.0.1:8265
#   distbn submit table.csv --address http://127.0.0.1:8265
#   ray down cluster/launcher.yaml           # after `distbn collect`
cluster_name: distbn
max_workers: 8
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py314-cpu
  container_name: ray

head_node_type: head
available_node_types:
  head:
    # The head's cores are reserved for the coordinator and Ray.
    resources: {CPU: 0}
    node_config:
      InstanceType: m7a.xlarge
  worker:
    min_workers: 0
    max_workers: 8
    resources: {}
    node_config:
      InstanceType: r7a.4xlarge
      # Losing a node loses only its leased tasks.
      InstanceMarketOptions: {MarketType: spot}

file_mounts:
  ~/distbn-source/distbn: ./distbn
  ~/distbn-source/pyproject.toml: ./pyproject.toml
  ~/distbn-source/README.md: ./README.md
  ~/distbn-source/LICENSE: ./LICENSE

setup_commands:
  - pip install ~/distbn-source
  # Otherwise each actor of a new node would compile during its first task.
  - distbn compile
