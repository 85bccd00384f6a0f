"""Turbo-CF built from other libraries, as well as we know how. Each returns every user's top 20."""

import numpy as np
import pandas as pd
from harness import CORES
from scipy import sparse

K = 20


def normalised(likes, alpha):
    user_scale = np.maximum(likes.sum(axis=1), 1) ** -alpha
    item_scale = np.maximum(likes.sum(axis=0), 1) ** (alpha - 1)
    return (
        (sparse.diags_array(user_scale) @ likes @ sparse.diags_array(item_scale)).astype(np.float32).tocsr()
    )


def item_graph(likes, alpha, s):
    from sparse_dot_topn import sp_matmul

    scaled = sparse.csr_matrix(normalised(likes, alpha))
    graph = sp_matmul(scaled.T.tocsr(), scaled, n_threads=CORES)
    if s != 1:
        graph.data **= np.float32(s)
    return graph


def similaripy_top(likes, graph, block_size):
    import similaripy

    options = {"verbose": False, "format_output": "csr", "num_threads": CORES, "block_size": block_size}
    return similaripy.dot_product(likes, graph, k=K, filter_cols=likes, **options)


def torch_factors(likes, alpha, s):
    """The matrices whose product is the graph: its two factors at s = 1, else itself."""
    import torch

    first = normalised(likes, alpha) if s == 1 else item_graph(likes, alpha, s)
    matrices = [first, first.T.tocsr()] if s == 1 else [first]
    as_tensor = torch.from_numpy
    return [
        torch.sparse_csr_tensor(
            as_tensor(matrix.indptr.astype(np.int32)),
            as_tensor(matrix.indices.astype(np.int32, copy=False)),
            as_tensor(matrix.data),
            matrix.shape,
        )
        for matrix in matrices
    ]


def torch_top(likes, factors, coefficients, width):
    """CSR products on blocks of `width` users."""
    import torch

    tops = []
    for start in range(0, likes.shape[0], width):
        block = likes[start : start + width].tocoo()
        seen = torch.from_numpy(block.col).long(), torch.from_numpy(block.row).long()
        signal, scores = torch.zeros(block.shape[::-1]), None
        signal[seen] = 1
        for coefficient in coefficients:
            for factor in factors:
                signal = factor @ signal
            scores = signal * coefficient if scores is None else scores.add_(signal, alpha=coefficient)
        scores[seen] = -torch.inf
        tops.append(scores.T.contiguous().topk(K).indices)
    return torch.cat(tops).numpy()


def frame_of_array(items):
    users, ranks = np.indices(items.shape)
    return pd.DataFrame({"user": users.ravel(), "item": items.ravel(), "rank": ranks.ravel() + 1})


def frame_of_scores(matrix):
    entries = matrix.tocoo()
    frame = pd.DataFrame({"user": entries.row, "item": entries.col, "score": entries.data})
    return frame.assign(rank=frame.groupby("user")["score"].rank("first", ascending=False).astype(int))
