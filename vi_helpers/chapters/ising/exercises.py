"""Mark scheme for 21_structured_mean_field: spins with p(z) ∝ exp(hᵀz + ½zᵀJz)."""

from collections.abc import Iterator

import numpy as np

from vi_helpers.checking import Case, Derivation, Formula, Function, Mistake, Written
from vi_helpers.inference.arrays import Array
from vi_helpers.models import ising

NOTEBOOK = "21_structured_mean_field"

SPINS = [
    "i, j, k = 1..n",
    "z_i in {-1, 1}",
    "h in R^n",
    "J in R^{n x n}",
    "J symmetric with zero diagonal",
    "U(z) = -h^T z - z^T J z/2",
    "q(z) = prod_i q_i(z_i)",
    "m = E_q[z]",
]


def graphs(rng: np.random.Generator) -> Iterator[Case]:
    yield np.array([0.5, -1.0]), np.array([[0, 0.5], [0.5, 0]]), 1
    for n, sweeps in [(3, 2), (4, 3), (7, 5)]:
        upper = np.triu(rng.uniform(-0.7, 0.7, (n, n)), 1)
        upper[0, 3:] = 0  # some pairs are not neighbours
        yield rng.uniform(-1, 1, n), upper + upper.T, sweeps


def chains(rng: np.random.Generator) -> Iterator[Case]:
    yield np.array([0.5, -1.0]), np.array([0.5])
    for length in (3, 8, 12):
        yield rng.uniform(-1, 1, length), rng.uniform(-1, 1, length - 1)


def images(rng: np.random.Generator) -> Iterator[Case]:
    yield np.array([[0, 0], [0.5, -0.5]]), np.array([[1, 0.5], [0, -1]]), 0.5
    for shape in [(3, 4), (5, 3)]:
        yield rng.uniform(-1, 1, shape), rng.uniform(-1, 1, shape), rng.uniform(0.3, 0.8)


def energy(m: Array, h: Array, J: Array) -> float:
    return float(-h @ m - m @ J @ m / 2)


def entropy(m: Array) -> float:
    return float(np.sum(ising.log_2cosh(np.arctanh(m)) - m * np.arctanh(m)))


def one_by_one(h: Array, J: Array, sweeps: int) -> Array:
    m = np.zeros(len(h))
    for i in list(range(len(h))) * sweeps:
        m[i] = np.tanh(h[i] + J[i] @ m)
    return m


def mean_field(h: Array, J: Array, sweeps: int) -> tuple[Array, float]:
    m = one_by_one(h, J, sweeps)
    return m, energy(m, h, J) - entropy(m)


def all_at_once(h: Array, J: Array, sweeps: int) -> tuple[Array, float]:
    m = np.zeros(len(h))
    for _ in range(sweeps):
        m = np.tanh(h + J @ m)
    return m, energy(m, h, J) - entropy(m)


def with_the_elbo(h: Array, J: Array, sweeps: int) -> tuple[Array, float]:
    m = one_by_one(h, J, sweeps)
    return m, entropy(m) - energy(m, h, J)


def with_entropy_added(h: Array, J: Array, sweeps: int) -> tuple[Array, float]:
    m = one_by_one(h, J, sweeps)
    return m, energy(m, h, J) + entropy(m)


def with_edges_twice(h: Array, J: Array, sweeps: int) -> tuple[Array, float]:
    m = one_by_one(h, J, sweeps)
    return m, energy(m, h, 2 * J) - entropy(m)


def row_sweep(means: Array, h: Array, w: float) -> Array:
    m = np.pad(means, [(1, 1), (0, 0)])
    for r, field in enumerate(h, start=1):
        m[r] = _row_means(field + w * (m[r - 1] + m[r + 1]), w)
    return m[1:-1]


def rows_at_once(means: Array, h: Array, w: float) -> Array:
    m = np.pad(means, [(1, 1), (0, 0)])
    return np.array([_row_means(a, w) for a in h + w * (m[:-2] + m[2:])])


def rows_in_a_ring(means: Array, h: Array, w: float) -> Array:
    """As `m[r - 1]` makes them, where r is 0."""
    m = np.pad(means, [(1, 1), (0, 0)])
    m[0] = means[-1]
    for r, field in enumerate(h, start=1):
        m[r] = _row_means(field + w * (m[r - 1] + m[r + 1]), w)
    return m[1:-1]


def _row_means(a: Array, w: float) -> Array:
    return ising.forward_backward(a, np.full(len(a) - 1, w))[0]


def belief_propagation(h: Array, J: Array, sweeps: int) -> Array:
    u = np.zeros(J.shape)
    for _ in range(sweeps):
        u = ising.message((h + u.sum(axis=0))[:, None] - u.T, J)
    return np.tanh(h + u.sum(axis=0))


def with_messages_sent_back(h: Array, J: Array, sweeps: int) -> Array:
    u = np.zeros(J.shape)
    for _ in range(sweeps):
        u = ising.message((h + u.sum(axis=0))[:, None], J)
    return np.tanh(h + u.sum(axis=0))


def with_messages_in_place(h: Array, J: Array, sweeps: int) -> Array:
    u = np.zeros(J.shape)
    for i in list(range(len(h))) * sweeps:
        u[i] = ising.message(h[i] + u[:, i].sum() - u[:, i], J[i])
    return np.tanh(h + u.sum(axis=0))


EXERCISES = [
    Formula(
        "field",
        question="$h_i$, $h$",
        given=["x_i in {-1, 1}", "0 < epsilon < 1"],
        answer="x_i/2 log((1 - epsilon)/epsilon)",
        mistakes=[
            Mistake(
                "x_i log((1 - epsilon)/epsilon)",
                "That is the log of the ratio. From zᵢ = −1 to zᵢ = 1, hᵢzᵢ changes by 2hᵢ.",
            ),
            Mistake(
                "x_i/2 log(epsilon/(1 - epsilon))",
                "Look at the sign. If flips are rare, the field should favour zᵢ = xᵢ.",
            ),
            Mistake("1/2 log((1 - epsilon)/epsilon)", "This is right only where xᵢ = 1."),
        ],
        hints=[
            "Take xᵢ = 1 first. Write the equation for zᵢ = 1 and for zᵢ = −1, and subtract.",
            "If xᵢ = −1, the two chances change places. What does that do to hᵢ?",
        ],
    ),
    Formula(
        "entropy",
        question="$H$",
        given=["-1 < m < 1"],
        answer="-(1 + m)/2 log((1 + m)/2) - (1 - m)/2 log((1 - m)/2)",
        mistakes=[
            Mistake(
                "(1 + m)/2 log((1 + m)/2) + (1 - m)/2 log((1 - m)/2)",
                "This is E[log q]. The entropy is minus that.",
            ),
            Mistake(
                "-m log(m) - (1 - m) log(1 - m)",
                "That is for the values 0 and 1. A spin's mean is not its chance of being 1.",
            ),
            Mistake("-(1 + m)/2 log((1 + m)/2)", "The sum needs a term for the value −1 too."),
        ],
        hints=[
            "If the chance of 1 is r, the mean is r − (1 − r). Solve that for r.",
            "The entropy is −r log r − (1 − r) log(1 − r).",
        ],
    ),
    Derivation(
        "derive_free_energy",
        given=[*SPINS, "F = E_q[U(z)] - H[q]"],
        start="F",
        end="-h^T m - m^T J m/2 - sum_i H[q_i]",
        only_usual_slips=True,
        hints=[
            "Write U(z) with sums over i and j. For j ≠ i, what is E[zᵢzⱼ] under q?",
            "The terms with j = i vanish, as Jᵢᵢ = 0. For the entropy, log q(z) = Σᵢ log qᵢ(zᵢ).",
        ],
        remark="It was checked for any fields and couplings, and for several numbers of spins.",
    ),
    Derivation(
        "derive_update",
        given=[*SPINS, "log q_i^*(z_i) = E_{q_{-i}}[-U(z)] + const"],
        up_to_constant_in=["z_i"],
        start="log q_i^*(z_i)",
        end="z_i (h_i + sum_j J_ij m_j)",
        only_usual_slips=True,
        hints=[
            "Keep only the terms of −U(z) that have zᵢ in them.",
            "In zᵀJz, zᵢ is in row i and in column i. J is symmetric, so the two sums are equal.",
        ],
    ),
    Formula(
        "spin_mean",
        question="$m$, $m_i$",
        given=["a in R"],
        answer="tanh(a)",
        mistakes=[
            Mistake("e^a/(e^a + e^(-a))", "That is the chance of 1. The value −1 counts too."),
            Mistake("sigmoid(a)", "That is for the values 0 and 1. A spin is −1 or 1."),
            Mistake("e^a - e^(-a)", "Divide by the total weight, so that the chances sum to 1."),
        ],
        hints=[
            "The value 1 has the weight exp(a), and −1 has exp(−a). Divide each by their sum.",
            "The mean is the chance of 1 minus the chance of −1.",
        ],
    ),
    Function(
        "mean_field",
        answer=mean_field,
        inputs=graphs,
        keeps={"h": "the fields", "J": "the couplings"},
        mistakes=[
            Mistake(all_at_once, "The means are updated together. Each must use the newest ones."),
            Mistake(with_the_elbo, "The second result is the ELBO. F is minus that."),
            Mistake(with_entropy_added, "F is the average energy minus the entropy."),
            Mistake(with_edges_twice, "In F, mᵀJm counts each edge twice, so it needs a half."),
        ],
        hints=[
            "Loop over the sweeps, and inside that over i. The sum over j is `J[i] @ m`.",
            "For F, put the entropy of Exercise #entropy into Exercise #derive_free_energy.",
        ],
    ),
    Formula(
        "row_field",
        question="$a$",
        given=["y, g in R^T", "v, m in R^K", "A in R^{T x T}", "B in R^{T x K}"],
        answer="g + B m",
        mistakes=[
            Mistake("g + B m/2", "The term yᵀBv has no half: it has each edge only once."),
            Mistake("g + B v", "v is still here. The expectation replaces it by its mean."),
            Mistake("g - B m", "The update averages −U, so both terms have a plus sign."),
            Mistake("B m", "The row's own field, g, is linear in y too."),
        ],
        hints=[
            "Under the average only v is random, so y comes out of it.",
            "Two terms are linear in y. Write yᵀBm as (Bm)ᵀy, and add them.",
        ],
    ),
    Formula(
        "message",
        question="$u$",
        given=["a, w in R"],
        answer="1/2 log(cosh(a + w)/cosh(a - w))",
        mistakes=[
            Mistake("log(cosh(a + w)/cosh(a - w))", "The ratio of the two equations is exp(2u)."),
            Mistake("1/2 log(cosh(a - w)/cosh(a + w))", "The ratio is upside down."),
            Mistake("w tanh(a)", "That is mean field's message, w times a mean. It is not exact."),
            Mistake("tanh(a) tanh(w)", "That is tanh u."),
        ],
        hints=[
            "Write the equation twice, for s = 1 and for s = −1.",
            "Divide one equation by the other, so that c cancels, and take logs.",
        ],
    ),
    Function(
        "forward_backward",
        answer=lambda a, w: np.tanh(a + ising.forward(a, w) + ising.backward(a, w)),
        inputs=chains,
        rebuilds=[ising.forward_backward, ising.forward, ising.backward, ising.exact],
        keeps={"a": "the fields", "w": "the couplings"},
        mistakes=[
            Mistake(
                lambda a, w: np.tanh(a + ising.forward(a, w)),
                "Only the forward messages are used. The spins on the right matter too.",
            ),
            Mistake(
                lambda a, w: np.tanh(2 * a + ising.forward(a, w) + ising.backward(a, w)),
                "Each spin's own field is counted twice. It is not part of either message.",
            ),
            Mistake(
                lambda a, w: a + ising.forward(a, w) + ising.backward(a, w),
                "These are the total fields. Exercise #spin_mean turns a field into a mean.",
            ),
        ],
        hints=[
            "Start `f` and `b` as zeros. Fill `f` from left to right, and `b` from right to left.",
            "`w[t]` joins spins t and t + 1. So `b[t]` uses `a[t + 1] + b[t + 1]` and `w[t]`.",
        ],
    ),
    Function(
        "row_sweep",
        answer=row_sweep,
        inputs=images,
        rebuilds=[ising.structured_sweep, ising.from_other_rows],
        keeps={"h": "the fields"},
        mistakes=[
            Mistake(
                rows_at_once, "Every row uses the old means. Use the new ones of the row above."
            ),
            Mistake(
                rows_in_a_ring, "The top row has no row above it, but `means[-1]` is the last row."
            ),
        ],
        hints=[
            "A row's field is `h[r]`, plus `w` times the means of each row that is next to it.",
            "The couplings inside a row are `np.full(columns - 1, w)`.",
        ],
    ),
    Written(
        "explain_rows",
        hints=[
            "Can a product of chains be a product of single spins?",
            "Which edges does q keep, and which does it replace by a mean?",
        ],
    ),
    Function(
        "belief_propagation",
        answer=belief_propagation,
        inputs=graphs,
        keeps={"h": "the fields", "J": "the couplings"},
        mistakes=[
            Mistake(
                with_messages_sent_back,
                "The message from i to j includes the one from j to i. Leave that one out.",
            ),
            Mistake(
                with_messages_in_place,
                "Some messages use others from the same sweep. That is also done in practice, "
                "but here each must use those of the last sweep. Fill a new array.",
            ),
        ],
        hints=[
            "Let `u[i, j]` be the message from i to j. Then `u[:, i].sum()` is all that i gets.",
            "Fill a new array in each sweep, from `h[i] + u[:, i].sum() - u[j, i]` and `J[i, j]`.",
        ],
    ),
    Formula(
        "bethe_ring",
        given=["n > 0", "w in R"],
        answer="n log(2 cosh(w))",
        mistakes=[
            Mistake(
                "-n log(2 cosh(w))", "This is the Bethe free energy. The estimate is minus it."
            ),
            Mistake("n log(4 cosh(w))", "Each spin is in two edges, so subtract its entropy once."),
            Mistake("n log(cosh(w))", "Each spin's entropy is subtracted d − 1 times, and d is 2."),
            Mistake(
                "n w tanh(w) + n log(2)",
                "An edge's two spins are not independent, so its entropy is less than 2 log 2.",
            ),
        ],
        hints=[
            "For one edge, log qᵢⱼ = w zᵢzⱼ − log(4 cosh w). What is E[w zᵢzⱼ] + H[qᵢⱼ]?",
            "A ring has n edges and n spins. A spin with the mean 0 has the entropy log 2.",
        ],
    ),
    Written(
        "explain_bound",
        hints=[
            "Which of the numbers are sure to be at most log Z, and why?",
            "Is the Bethe free energy the free energy of some distribution q?",
        ],
    ),
]
