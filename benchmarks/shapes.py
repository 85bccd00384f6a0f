"""Generated inputs of many shapes, as frames. No default was chosen on any of them."""

import numpy as np
import pandas as pd

from turbocf_cbmf.data.generated import generate


def generated(*sizes):
    return generate(*sizes, seed=11).to_frame()[["user", "item", "rating"]].sample(frac=1, random_state=0)


def one_rating_a_user():
    return generated(150_000, 3000, 1, 10).drop_duplicates("user")


def dense_and_narrow():
    random = np.random.default_rng(11)
    users, items = np.nonzero(random.random((12_000, 80)) < 0.6)
    tastes = (random.normal(size=(12_000, 4)) @ random.normal(size=(4, 80)))[users, items]
    ratings = np.clip(50 + 8 * tastes + random.normal(0, 10, len(users)), 1, 100).round(1)
    return pd.DataFrame({"user": users, "item": items, "rating": ratings})


def text_ids():
    frame = SHAPES["usual"]()
    return frame.assign(user="customer-" + frame["user"].astype(str), item="B00" + frame["item"].astype(str))


SHAPES = {
    "tiny": lambda: generated(60, 40, 8, 2),
    "usual": lambda: generated(7000, 4000, 35, 10),
    "ten times": lambda: generated(70_000, 12_000, 35, 30),
    "dense, narrow": dense_and_narrow,
    "one a user": one_rating_a_user,
    "many items": lambda: generated(600, 150_000, 250, 10),
    "text ids": text_ids,
}
