"""Some models are a notebook's examples, with priors in the units of that notebook's data."""


def refuse_beyond_prior(what: str, estimate: float, limit: float) -> None:
    """Raise a ValueError for data so far from the prior that it, and not they, would decide."""
    if abs(estimate) > limit:
        raise ValueError(
            f"{what} is about {estimate:.3g}, and this model's prior allows up to {limit:g}. "
            "Change the origin and the units of the data."
        )
