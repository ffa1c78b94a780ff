"""A topic model, latent Dirichlet allocation. Its updates are in ../lda.py, and svi.py fits it.

A file whose name starts with _ checks the inputs, makes a step faster, or chooses a start.
You can skip those.
"""

from vi_helpers.models.topics._result import TopicFit as TopicFit
from vi_helpers.models.topics.svi import svi

__all__ = ["svi"]
