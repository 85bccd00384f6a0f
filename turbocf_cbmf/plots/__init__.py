"""Matplotlib plots. Each draws on `ax`, or on a new figure, and returns the axes."""

from .data import community_blocks, community_graph, degree_distribution, rating_distribution
from .models import frequency_response, learning_curve
from .results import accuracy_against_time, against_communities, tuning_surface

__all__ = [
    "accuracy_against_time",
    "against_communities",
    "community_blocks",
    "community_graph",
    "degree_distribution",
    "frequency_response",
    "learning_curve",
    "rating_distribution",
    "tuning_surface",
]
