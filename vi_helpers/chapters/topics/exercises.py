"""Mark scheme for 12_topics: latent Dirichlet allocation by stochastic variational inference."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy
import sympy as sp

from vi_helpers.chapters.topics.optional_exercises import FURTHER
from vi_helpers.checking import Choice, Formula, Function, Mistake, Written
from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array
from vi_helpers.models import lda
from vi_helpers.models.topics._sparse import local_steps

NOTEBOOK = "12_topics"

alpha, eta, n, B, c = sp.symbols("alpha eta n B c", positive=True)
gamma1, gamma2, lam1, lam2 = sp.symbols("gamma1 gamma2 lambda1 lambda2", positive=True)
x1, x2, r1, r2, target1, target2 = sp.symbols("x1 x2 r1 r2 target1 target2", positive=True)
t1, t2, b1, b2 = sp.symbols("t1 t2 b1 b2", real=True)
psi = sp.digamma
log_theta, log_beta = psi(gamma1) - psi(gamma1 + gamma2), psi(lam1) - psi(lam1 + lam2)
own, shared = sp.diag(sp.trigamma(lam1), sp.trigamma(lam2)), sp.trigamma(lam1 + lam2)
fisher = own - shared * sp.ones(2)
to_target = sp.Matrix([target1 - lam1, target2 - lam2])
Rng = np.random.Generator


def sweep(
    x: Array,
    gamma: Array,
    lam: Array,
    alpha: float,
    log: Callable[[Array], Array] = dirichlet.expected_log,
    axis: int = 0,
) -> Array:
    return alpha + scipy.special.softmax(log(gamma)[:, None] + log(lam), axis=axis) @ x


def log_of_mean(concentrations: Array) -> Array:
    return np.log(concentrations / concentrations.sum(axis=-1, keepdims=True))


def documents(rng: Rng) -> Iterator[tuple[Any, ...]]:
    for n_topics, n_words in [(2, 3), (4, 7)]:
        x = rng.permutation(n_words).astype(float)
        gamma, lam = rng.uniform(0.5, 5, n_topics), rng.uniform(0.5, 9, (n_topics, n_words))
        yield x, gamma.round(1), lam.round(1), round(rng.uniform(0.1, 0.9), 1)


def svi_step(lam: Array, x: Array, r: Array, n: int, eta: float, rho: float) -> Array:
    return (1 - rho) * lam + rho * (eta + n / len(x) * np.einsum("dv,dkv->kv", x, r))


def batches(rng: Rng) -> Iterator[tuple[Any, ...]]:
    first_topic = np.array([[0.5, 0.25, 1], [0, 0.75, 0.5]])
    r = np.stack([first_topic, 1 - first_topic], axis=1)
    yield np.array([[1.0, 2, 3], [4, 5, 6]]), np.array([[2, 4, 0], [1, 0, 2]]), r, 10, 1.0, 0.25
    for size, n_topics, n_words in [(2, 3, 4), (5, 2, 6)]:
        lam, x = rng.uniform(1, 9, (n_topics, n_words)), rng.integers(0, 5, (size, n_words))
        x[0, 0] = 2
        r = rng.dirichlet(np.ones(n_topics), (size, n_words)).transpose(0, 2, 1)
        yield lam.round(1), x, r, int(rng.integers(20, 99)), 0.1, round(rng.uniform(0.1, 0.4), 2)


EXERCISES = [
    Formula(
        "expected_log",
        answer=log_theta + log_beta,
        mistakes=[
            Mistake(
                sp.log(gamma1 / (gamma1 + gamma2)) + sp.log(lam1 / (lam1 + lam2)),
                "This is the log of the mean. The mean of a log is smaller, and needs ψ.",
            ),
            Mistake(psi(gamma1) + psi(lam1), "log B has a term for the sum of the concentrations."),
            Mistake(log_theta * log_beta, "The log of a product is a sum."),
            Mistake(log_theta, "This is E log θ₁ alone. The topic must then give the word."),
            Mistake(
                -psi(gamma2) - psi(lam2),
                "ψ of a sum is not the sum of the ψs, any more than for a log.",
            ),
        ],
        hints=[
            "Split the log of the product. Each half involves one Dirichlet.",
            "Differentiate log Γ(γ₁) + log Γ(γ₂) − log Γ(γ₁ + γ₂) in γ₁. Do the same for λ.",
        ],
    ),
    Formula(
        "responsibility",
        answer=sp.exp(t1 + b1) / (sp.exp(t1 + b1) + sp.exp(t2 + b2)),
        mistakes=[
            Mistake(sp.exp(t1 + b1), "The responsibilities of the two topics must sum to 1."),
            Mistake(
                (t1 + b1) / (t1 + b1 + t2 + b2),
                "The update gives log q. Undo the log before you normalise.",
            ),
            Mistake(
                t1 * b1 / (t1 * b1 + t2 * b2),
                "This treats t and b as probabilities. They are expected logs.",
            ),
            Mistake(
                sp.exp(b1) / (sp.exp(b1) + sp.exp(b2)),
                "This ignores the document. The topics of its other words matter too.",
            ),
            Mistake(
                sp.exp(t1 * b1) / (sp.exp(t1 * b1) + sp.exp(t2 * b2)),
                "t and b are logs, and logs add where probabilities multiply.",
            ),
        ],
        hints=[
            "The terms with this label are Σₖ [z = k] (log θₖ + log βₖᵥ). Average over θ and β.",
            "That gives log q(z = k) up to a constant. Find it from q(z = 1) + q(z = 2) = 1.",
        ],
    ),
    Formula(
        "concentration",
        answer=alpha + x1 * r1 + x2 * r2,
        mistakes=[
            Mistake(alpha + r1 + r2, "A word that occurs x times has x labels."),
            Mistake(x1 * r1 + x2 * r2, "The prior has terms with θ too."),
            Mistake(
                alpha - 1 + x1 * r1 + x2 * r2,
                "This multiplies log θₖ, but a Dirichlet's exponent is not its concentration.",
            ),
            Mistake(alpha + x1 + x2, "This gives every word wholly to topic k."),
        ],
        hints=[
            "Averaging over the labels turns each [z = k] into a responsibility.",
            "Collect what multiplies log θₖ, and match it with Σₖ (γₖ − 1) log θₖ.",
        ],
    ),
    Function(
        "sweep",
        answer=sweep,
        inputs=documents,
        keeps={"x": "the data", "lam": "the topics"},
        rebuilds=[lda.sweep, lda.local_step, lda.responsibilities, lda.concentrations, local_steps],
        mistakes=[
            Mistake(
                partial(sweep, log=log_of_mean),
                "This weighs the topics by E θ and E β. It needs exp E log θ and exp E log β.",
            ),
            Mistake(
                partial(sweep, axis=1),
                "Here each topic's r sums to 1 over the words. A word is shared among the topics.",
            ),
            Mistake(
                partial(sweep, log=lambda each: scipy.special.digamma(each)),
                "ψ(Σᵥ λₖᵥ) is missing. It differs from topic to topic, so it does not cancel.",
            ),
            Mistake(
                lambda x, *rest: sweep(np.sign(x), *rest),
                "This counts each word of the document once, however often it occurs.",
            ),
            Mistake(
                lambda x, *rest: sweep(np.ones_like(x), *rest),
                "This never uses x: it counts every word of the vocabulary once.",
            ),
            Mistake(lambda x, gamma, lam, _: sweep(x, gamma, lam, 0), "The prior is left out."),
            Mistake(
                lambda x, gamma, lam, _: gamma + sweep(x, gamma, lam, 0),
                "This adds the words to the old γ, so each sweep would count them again.",
            ),
        ],
        hints=[
            "`dirichlet.expected_log(gamma)[:, None] + dirichlet.expected_log(lam)` has shape "
            "(K, V): it holds t + b for every topic and word.",
            "Take the exponential, and divide by its sum along `axis=0`. `r @ x` sums over words.",
        ],
    ),
    Choice(
        "width",
        answer="c",
        options={
            "a": "Here the topics are known exactly, so there is no uncertainty about them.",
            "b": "More sweeps would not help: γ₁ + γ₂ is the same after every one of them.",
            "c": "γ₁ + γ₂ is 2α plus the length, however little a word reveals. In the posterior, "
            "θ and the labels can move together; under q they cannot.",
            "d": "A Dirichlet can be as wide as you like: with concentrations of 1 it is flat.",
        },
        hints=[
            "Add up your answer to Exercise #concentration over both topics. "
            "What does the total depend on?",
            "If you were told every label, what would the posterior of θ be?",
        ],
    ),
    Formula(
        "target",
        answer=eta + n / B * c,
        mistakes=[
            Mistake(eta + c, "This treats the minibatch as the whole corpus, so q stays too wide."),
            Mistake(n / B * (eta + c), "This scales the prior too. There is only one prior."),
            Mistake(eta + B / n * c, "A minibatch has fewer words than the corpus. Scale it up."),
            Mistake(eta + n * c, "c is a sum over the minibatch, and not a mean."),
            Mistake(n / B * c, "The prior is left out. An unused word would get λ = 0."),
        ],
        hints=[
            "For the whole corpus, repeat Exercise #concentration with β in the place of θ.",
            "Each document is in the minibatch with probability B/n. So what is the mean of c?",
        ],
    ),
    Formula(
        "fisher",
        answer=fisher,
        mistakes=[
            Mistake(own, "The term log Γ(λ₁ + λ₂) depends on both concentrations."),
            Mistake(
                own - shared * sp.eye(2),
                "The diagonal is right. But β₁ + β₂ = 1, so their logs are not uncorrelated.",
            ),
            Mistake(own + shared * sp.ones(2), "Γ(λ₁ + λ₂) is in the denominator of B."),
            Mistake(
                fisher + 2 * shared * (sp.ones(2) - sp.eye(2)),
                "The diagonal is right. But as β₁ rises β₂ falls: what sign has their covariance?",
            ),
            Mistake(-fisher, "A covariance matrix has a positive diagonal."),
        ],
        hints=[
            "The first derivatives of log B are the expected logs of Exercise #expected_log.",
            "Differentiate ψ(λᵥ) − ψ(λ₁ + λ₂) in λ₁ and in λ₂, for v = 1 and for v = 2.",
        ],
    ),
    Formula(
        "natural_gradient",
        answer=to_target,
        mistakes=[
            Mistake(fisher * to_target, "This is the ordinary gradient. Now apply F⁻¹."),
            Mistake(fisher * fisher * to_target, "This is F∇. The natural gradient is F⁻¹∇."),
            Mistake(-to_target, "Along this direction the ELBO falls."),
            Mistake(
                [target1, target2], "This is where the ELBO peaks. At its peak a gradient is zero."
            ),
        ],
        hints=[
            "Write E log βᵥ as ∂ log B/∂λᵥ, and use the product rule. Two terms cancel.",
            "What is left is F times a vector, so you need never invert F.",
        ],
        remark="No ψ is left, and no matrix: the natural gradient is cheaper than the gradient.",
    ),
    Function(
        "svi_step",
        answer=svi_step,
        inputs=batches,
        keeps={"x": "the data"},
        rebuilds=[lda.global_step, lda.svi_step],
        mistakes=[
            Mistake(
                lambda lam, x, r, n, eta, rho: svi_step(lam, x, r, len(x), eta, rho),
                "This treats the minibatch as the whole corpus.",
            ),
            Mistake(
                lambda lam, x, r, n, eta, rho: svi_step(lam, x, r, n, eta * n / len(x), rho),
                "This scales the prior along with the minibatch.",
            ),
            Mistake(
                lambda lam, x, r, n, eta, rho: svi_step(lam, x, r, n, eta, 1 - rho),
                "The weights are swapped. With ρ = 0, λ should stay where it is.",
            ),
            Mistake(
                lambda lam, x, r, n, eta, rho: svi_step(lam, x, r, n, eta, rho) + rho * lam,
                "This steps along λ̂ itself, so λ would grow for ever.",
            ),
            Mistake(
                lambda lam, x, *rest: svi_step(lam, np.ones_like(x), *rest),
                "This sums the responsibilities without weighting them by the counts.",
            ),
            Mistake(
                lambda lam, x, r, n, eta, rho: svi_step(lam, x, r, n, eta, 1),
                "This jumps all the way to λ̂, whatever ρ is.",
            ),
        ],
        hints=[
            "`x[:, None, :] * r` has shape (B, K, V). Sum it over the documents to get c.",
            "B is `len(x)`. Form the λ̂ of Exercise #target, and add ρ times "
            "Exercise #natural_gradient to `lam`.",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect noise to cost more than frequent steps gain. See the fits below.",
            "b": "So you expect progress to depend only on how much is read. See the fits below.",
            "c": "So you expect many noisy steps to beat one exact step. See the fits below.",
        },
        hints=["Any guess earns the point.", "How many steps has each taken after one pass?"],
    ),
    Written(
        "explain",
        hints=[
            "Which topics does each method use for the last document of its first pass?",
            "Compare a minibatch's λ̂ with the whole corpus's, at the start and near the optimum.",
        ],
    ),
    *FURTHER,
]
