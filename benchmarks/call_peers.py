"""Other libraries doing the same jobs as our calls: ids go in, and a frame with ids comes out."""

import pickle
from importlib.util import find_spec

import implicit
import networkit
import numpy as np
import pandas as pd
import similaripy
from filter_peers import K, similaripy_top
from harness import CORES
from implicit.evaluation import ranking_metrics_at_k, train_test_split
from scipy import sparse
from threadpoolctl import threadpool_limits

HAS_LENSKIT = bool(find_spec("lenskit"))
NEIGHBOURS = 100  # the peers keep this many links of each item; TurboCF keeps all


SIMILARIPY_SCRIPT = f"""
import sys, pandas as pd, scipy.sparse, similaripy
frame = pd.read_csv(sys.argv[1])
(rows, users), (columns, items) = pd.factorize(frame["user"]), pd.factorize(frame["item"])
matrix = scipy.sparse.csr_matrix((frame["rating"].to_numpy("f4"), (rows, columns)))
graph = similaripy.rp3beta(matrix.T, k={NEIGHBOURS}, verbose=False, format_output="csr")
top = similaripy.dot_product(matrix, graph, k={K}, filter_cols=matrix, verbose=False)
pd.DataFrame(dict(user=users[top.row], item=items[top.col], score=top.data))
"""


class Coded:
    """A frame as a sparse matrix and two vocabularies."""

    def __init__(self, frame):
        (rows, self.users), (columns, self.items) = pd.factorize(frame["user"]), pd.factorize(frame["item"])
        self.matrix = sparse.csr_matrix((frame["rating"].to_numpy(np.float32), (rows, columns)))

    def split(self):
        return train_test_split(self.matrix, 0.8, 0)

    def louvain(self):
        edges = self.matrix.tocoo()
        ends = edges.row.astype(np.uint64), (edges.col + edges.shape[0]).astype(np.uint64)
        return networkit.community.PLM(networkit.GraphFromCoo(ends, n=sum(edges.shape))).run().getPartition()

    def frame(self, users, items, scores):
        items = np.atleast_2d(items)
        ranks = np.tile(np.arange(1, items.shape[1] + 1), len(items))
        columns = {"user": np.repeat(users, items.shape[1]), "item": self.items.values[items.ravel()]}
        return pd.DataFrame(columns | {"rank": ranks, "score": scores.ravel()}, copy=False)


class Implicit(Coded):
    def recommend(self):
        return self.frame(self.users, *self.model.recommend(np.arange(len(self.users)), self.matrix, K))

    def recommend_one(self, user):
        row = self.users.get_loc(user)
        return self.frame([user], *self.model.recommend(row, self.matrix[row], K))

    def recommend_for(self, history):
        columns = self.items.get_indexer(history)
        row = sparse.csr_matrix(
            (np.ones(len(columns), self.matrix.dtype), columns, [0, len(columns)]), (1, len(self.items))
        )
        return self.frame(["new"], *self.model.recommend(0, row, K, recalculate_user=True))

    def similar_items(self, item):
        return self.frame([item], *self.model.similar_items(self.items.get_loc(item), 11))


class Neighbours(Implicit):
    def __init__(self, frame):
        super().__init__(frame)
        self.matrix = self.matrix.astype(float)
        self.model = implicit.nearest_neighbours.CosineRecommender(NEIGHBOURS, CORES)
        self.model.fit(self.matrix, show_progress=False)


class Factored(Implicit):
    def __init__(self, frame, rank):
        super().__init__(frame)
        with threadpool_limits(1, "blas"):
            self.model = implicit.cpu.als.AlternatingLeastSquares(rank, iterations=2, num_threads=CORES)
            self.model.fit(self.matrix, show_progress=False)

    def predict(self, pairs):
        """implicit has no call for it, and this is far faster than Surprise's or Cornac's."""
        users, items = self.users.get_indexer(pairs["user"]), self.items.get_indexer(pairs["item"])
        return np.einsum("ij,ij->i", self.model.user_factors[users], self.model.item_factors[items])

    def explain(self, user, item):
        _, parts, _ = self.model.explain(
            self.users.get_loc(user), self.matrix, self.items.get_loc(item), N=10**6
        )
        return pd.DataFrame(
            {"item": self.items.values[[at for at, _ in parts]], "contribution": [part for _, part in parts]}
        )

    def update(self, more):
        users, items = self.users.get_indexer(more["user"]), self.items.get_indexer(more["item"])
        matrix = self.matrix + sparse.csr_matrix(
            (more["rating"].to_numpy(np.float32), (users, items)), self.matrix.shape
        )
        users, items = np.unique(users), np.unique(items)
        self.model.partial_fit_users(users, matrix[users])
        self.model.partial_fit_items(items, matrix[:, items].T.tocsr())

    def save(self, path):
        """Its file has neither the ids nor the histories, which it needs to recommend."""
        self.model.save(path)
        path.with_suffix(".pickle").write_bytes(pickle.dumps((self.users, self.items, self.matrix)))

    def load(self, path):
        return self.model.load(path), pickle.loads(path.with_suffix(".pickle").read_bytes())

    def evaluation(self, train, test):
        parts = [sparse.csr_matrix(part.to_sparse()) for part in (train, test)]
        return lambda: ranking_metrics_at_k(self.model, *parts, K, show_progress=False, num_threads=CORES)


def by_similaripy(frame):
    coded = Coded(frame)
    graph = similaripy.rp3beta(
        coded.matrix.T, k=NEIGHBOURS, verbose=False, format_output="csr", num_threads=CORES
    )
    top = similaripy_top(coded.matrix, graph, 0).tocoo()
    return pd.DataFrame({"user": coded.users[top.row], "item": coded.items[top.col], "score": top.data})


def lenskit_als(frame, rank, epochs):
    from lenskit.als import BiasedMFScorer
    from lenskit.data import from_interactions_df

    data = from_interactions_df(frame.rename(columns={"user": "user_id", "item": "item_id"}))
    return lambda: BiasedMFScorer(embedding_size=rank, epochs=epochs).train(data)
