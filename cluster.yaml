# An autoscaling GPU cluster on AWS, for `ray up cluster.yaml`. docs/cluster.md says what to fill in, and what has been run.
cluster_name: shotbook
auth_mode: token
max_workers: 16
upscaling_speed: 2.0
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false # Spot instances cannot be stopped.

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py314
  container_name: shotbook
  run_options:
    - --ulimit nofile=65536:65536
    - --env NVIDIA_VISIBLE_DEVICES=all --env NVIDIA_DRIVER_CAPABILITIES=compute,utility

head_node_type: head
available_node_types:
  # It runs the driver and no worker, so losing a worker never loses the run.
  head:
    resources: { CPU: 0 }
    node_config:
      InstanceType: m6i.2xlarge
      ImageId: &image ami-FILL-IN # Ubuntu with Docker, NVIDIA's container toolkit, and a driver for CUDA 13.
      BlockDeviceMappings: &disk
        - { DeviceName: /dev/sda1, Ebs: { VolumeSize: 200, VolumeType: gp3, Encrypted: true } }
  gpu_spot:
    min_workers: 0
    max_workers: 16
    resources: { CPU: 8, GPU: 1 }
    node_config:
      InstanceType: g4dn.2xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
      InstanceMarketOptions: { MarketType: spot }
      IamInstanceProfile: { Name: FILL-IN } # It must read the archive, and read and write the results.

# Every library, at the version that the tests use. A job brings shotbook itself.
file_mounts:
  ~/shotbook/requirements.txt: requirements-dev.txt
cluster_synced_files: []
setup_commands:
  - pip install --requirement ~/shotbook/requirements.txt
head_setup_commands:
  - pip install boto3==1.45.15
worker_setup_commands: []

# The dashboard and the job server listen on the head's loopback. `ray dashboard cluster.yaml` tunnels to them.
head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
