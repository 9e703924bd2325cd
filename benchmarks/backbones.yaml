# A search space for `shotbook tune technique --scratch --trials 4` in which only the backbone changes.
backbone: [pose, resnet18.a1_in1k, x3d, convlstm]
learning_rate: 1e-3
weight_decay: 0.2
batch_size: 12
snapshot_share: 0.2
posed_share: 0.4
