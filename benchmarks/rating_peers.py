"""Other libraries' rating models. Each function prepares the peer's own input, untimed, and returns `fit`.

`fit()` returns `predict`, which takes the test `Interactions`.
"""

import contextlib
import io

import numpy as np
from harness import CORES
from scipy import sparse


def surprise_model(train, name, **settings):
    import surprise

    frame = train.to_frame()[["user", "item", "rating"]]
    reader = surprise.Reader(rating_scale=(train.ratings.min(), train.ratings.max()))
    rows = surprise.Dataset.load_from_df(frame, reader).build_full_trainset()

    def fit():
        model = getattr(surprise, name)(random_state=0, **settings).fit(rows)
        return lambda test: [
            model.predict(*pair).est for pair in test.to_frame()[["user", "item"]].to_numpy()
        ]

    return fit


def cornac_model(train, name="MF", **settings):
    import cornac

    rows = cornac.data.Dataset.from_uir(
        list(train.to_frame()[["user", "item", "rating"]].itertuples(False, None))
    )

    def fit():  # Cornac takes one thread if it is given a seed
        model = getattr(cornac.models, name)(num_threads=CORES, **settings).fit(rows)

        def predict(test):
            frame = test.to_frame()
            users, items = (
                frame[kind].map(ids).fillna(-1).astype(int)
                for kind, ids in [("user", rows.uid_map), ("item", rows.iid_map)]
            )
            products = np.einsum("ij,ij->i", model.u_factors[users], model.i_factors[items]) * (
                (users >= 0) & (items >= 0)
            )
            return (
                model.global_mean
                + model.u_biases[users] * (users >= 0)
                + model.i_biases[items] * (items >= 0)
                + products
            )

        return predict

    return fit


def myfm_model(train, rank=12, sweeps=150):
    """With implicit feedback on both sides, as relation blocks, which is myFM's fast way."""
    import myfm

    def features(rated):
        shares = sparse.diags_array(np.maximum(rated.sum(axis=1), 1) ** -0.5) @ rated
        return sparse.csr_matrix(sparse.hstack([sparse.eye_array(rated.shape[0]), shares]))

    rated = train.to_sparse()
    rated.data[:] = 1
    by_user, by_item = features(rated), features(rated.T)

    def blocks(data):
        return [myfm.RelationBlock(data.user_codes, by_user), myfm.RelationBlock(data.item_codes, by_item)]

    def fit():
        groups = [train.n_users, train.n_items, train.n_items, train.n_users]
        with contextlib.redirect_stderr(io.StringIO()):
            model = myfm.MyFMRegressor(rank).fit(
                None, train.ratings, X_rel=blocks(train), n_iter=sweeps, group_shapes=groups
            )
        return lambda test: model.predict(None, blocks(test), n_workers=CORES)

    return fit
