"""Fits a line with gloo. Each rank has other data, so the weights agree only if the ranks talk."""
import socket

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
torch.manual_seed(dist.get_rank())
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
for _ in range(100):
    x = torch.randn(8, 1)
    model.zero_grad()
    ((model(x) - 3 * x) ** 2).mean().backward()
    for weight in model.parameters():
        weight.data -= 0.1 * weight.grad
mine = model.module.weight.data
largest = mine.clone()
dist.all_reduce(largest, dist.ReduceOp.MAX)
assert torch.equal(mine, largest) and abs(mine.item() - 3) < 0.01
print(f"rank {dist.get_rank()} of {dist.get_world_size()} on {socket.gethostname()}: trained")
dist.destroy_process_group()
