"""The PyTorch engine on Gowalla: checked against the CPU path, and timed beside the paper's dense method.

python benchmarks/gpu.py                      # on a CUDA GPU with 40 GB or more
python benchmarks/gpu.py torch:cpu ml-100k    # the same steps, anywhere
"""

import sys

import torch
from harness import fresh, show, timed

import turbocf_cbmf as tc
from turbocf_cbmf.filtering.filters import as_filter

ALPHA, S = 0.6, 0.7


def dense_method(train, coefficients, device):
    """R, the graph and the scores as dense matrices, and powers of the graph by matrix products."""
    likes = torch.zeros(train.n_users, train.n_items, device=device)
    likes[torch.tensor(train.user_codes, device=device), torch.tensor(train.item_codes, device=device)] = 1
    scaled = (
        likes * likes.sum(1, keepdim=True).clamp(min=1) ** -ALPHA * likes.sum(0).clamp(min=1) ** (ALPHA - 1)
    )
    power = graph = (scaled.T @ scaled).pow_(S)
    total = graph * coefficients[0]
    for coefficient in coefficients[1:]:
        total.add_(power := power @ graph, alpha=coefficient)
    return (likes @ total).masked_fill_(likes > 0, -torch.inf).topk(20).indices.cpu()


def warm_seconds(job):
    """Both jobs end by copying their lists to the host, which waits for the device."""
    job()
    return timed(job)


def compare(train, test, filter, device):
    model = tc.TurboCF(ALPHA, S, filter, device=device, progress=False)
    seconds, lists = warm_seconds(lambda: model.fit(fresh(train)).recommend())
    on_cpu = tc.evaluate_ranking(model.set_params(device="cpu").fit(train), test)
    difference = (tc.evaluate_ranking(lists, test) - on_cpu)[["recall", "ndcg"]].abs().max()
    assert difference < 0.0002, f"{filter}: the engines' metrics differ by {difference}"
    row, coefficients = (
        {"filter": filter, "difference from CPU": difference, "s": seconds},
        as_filter(filter).coefficients,
    )
    for name, precision in {"dense s": "highest", "dense with TF32 s": "high"}.items():
        torch.set_float32_matmul_precision(precision)
        row[name] = warm_seconds(lambda: dense_method(train, coefficients, device.removeprefix("torch:")))[0]
    torch.set_float32_matmul_precision("highest")
    return row


if __name__ == "__main__":
    device, name = sys.argv[1:] or ["cuda", "gowalla"]
    train, test = tc.datasets.load_split(name)
    where = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    show(
        f"{name} on {where}",
        [compare(train, test, filter, device) for filter in ("linear", "second-order", "ideal")],
    )
