"""Louvain beside igraph and NetworKit on the training graphs: medians of five seeds.

Our time starts from `Interactions`; the peers get their graphs ready-made.
"""

import random
from functools import partial

import igraph
import networkit
import numpy as np
from harness import describe_machine, fresh, show, timed

import turbocf_cbmf as tc


def medians(run, modularity):
    run(0)
    results = [timed(partial(run, seed), 1) for seed in range(5)]
    return np.median([(seconds, modularity(result)) for seconds, result in results], axis=0)


def compare(name):
    train, _ = tc.datasets.load_split(name)
    users, items = train.user_codes.astype(np.uint64), (train.item_codes + train.n_users).astype(np.uint64)
    graph = igraph.Graph(n=train.n_users + train.n_items, edges=np.column_stack([users, items]).astype(int))
    network = networkit.GraphFromCoo((users, items), n=graph.vcount())

    def by_igraph(seed):
        random.seed(seed)
        return graph.community_multilevel().membership

    def by_networkit(seed):
        networkit.setSeed(seed, False)
        return networkit.community.PLM(network).run().getPartition().getVector()

    results = {
        "ours": medians(lambda seed: tc.louvain(fresh(train), seed=seed), lambda parts: parts.modularity),
        "igraph": medians(by_igraph, graph.modularity),
        "NetworKit": medians(by_networkit, graph.modularity),
    }
    row = {
        who: f"{modularity:.4f} in {1000 * seconds:.1f} ms" for who, (seconds, modularity) in results.items()
    }
    return {
        "data": name,
        **row,
        **{f"ratio to {who}": results[who][0] / results["ours"][0] for who in ("igraph", "NetworKit")},
    }


if __name__ == "__main__":
    describe_machine()
    show(
        "Modularity and time",
        [compare(name) for name in ("ml-100k", "goodbooks-10k", "ml-1m", "jester", "gowalla")],
    )
