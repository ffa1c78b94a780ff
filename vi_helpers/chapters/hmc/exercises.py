"""Mark scheme for 15_hamiltonian. Its functions are in functions.py, their inputs in cases.py."""

import numpy as np
import sympy as sp

from vi_helpers.chapters.hmc import cases, functions
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.inference import chains, gibbs, hamiltonian

NOTEBOOK = "15_hamiltonian"

c = sp.Symbol("c", real=True)
k = sp.Symbol("k", negative=True)  # as near a mode, where the determinant is positive
h, s, sigma = sp.symbols("h s sigma", positive=True)

EXERCISES = [
    Function(
        "gibbs_sweep",
        answer=functions.gibbs_sweep,
        inputs=cases.sweeps,
        keeps={"mu": "the target's mean", "precision": "the target's precision"},
        rebuilds=[gibbs.sweep, gibbs.chain],
        mistakes=[
            Mistake(
                functions.sweep_scaled_by_variance,
                "The noise is scaled by a variance. What does N(m, s²) multiply its noise by?",
            ),
            Mistake(
                functions.sweep_scaled_by_precision,
                "Λᵢᵢ is a precision: the larger it is, the less noise there should be.",
            ),
            Mistake(
                functions.sweep_with_marginal_sds,
                "This uses each unknown's marginal sd. Its conditional sd is smaller.",
            ),
            Mistake(
                functions.sweep_with_noise_last,
                "The noise is added after the sweep. Each unknown should be conditioned on the "
                "values that were drawn before it, and not on their means.",
            ),
            Mistake(
                functions.parallel_sweep,
                "Every unknown is drawn given the old values of the others, which loses their "
                "correlation. Condition each draw on the new values before it.",
            ),
            Mistake(
                functions.sweep_with_own_term,
                "The sum includes j = i. Leave the unknown's own term out.",
            ),
            Mistake(
                functions.sweep_with_the_sum_added,
                "Look at the sign in front of the sum. A precision matrix has negative entries "
                "where the unknowns are positively correlated, given the rest.",
            ),
        ],
        hints=[
            "Copy `z`, loop over i, and overwrite entry i of the copy immediately.",
            "A draw from a normal is its mean, plus its sd times `noise[i]`.",
        ],
    ),
    Formula(
        "memory",
        answer=c**2,
        mistakes=[
            Mistake(c, "That is the correlation of the old z₂ with the new z₁. Draw z₂ as well."),
            Mistake(1 - c**2, "That is the variance of the new noise, and not a correlation."),
            Mistake(c**4, "That is the correlation after two sweeps, or the square of this one."),
            Mistake(0, "The noise is independent, but each draw is centred on the one before it."),
        ],
        hints=[
            "Write the new z₁ as its mean plus noise, and the new z₂ likewise. Then substitute.",
            "Both variances are 1, so the correlation is the covariance. The noise is independent "
            "of the old z₂.",
        ],
    ),
    Function(
        "leapfrog",
        answer=functions.leaps,
        inputs=cases.paths,
        keeps={"z": "the starting position", "r": "the starting momentum"},
        rebuilds=[hamiltonian.leapfrog],
        mistakes=[
            Mistake(
                functions.leaps_downhill,
                "The gradient has the wrong sign. `gradient` is that of log p, and already points "
                "towards where the posterior is higher.",
            ),
            Mistake(
                functions.leaps_with_whole_kicks,
                "Each update of the momentum uses h here. It is a half step, so it needs h/2.",
            ),
            Mistake(
                functions.leaps_with_stale_force,
                "The second half step uses the gradient at the old position. Use the new position.",
            ),
            Mistake(
                functions.leaps_with_stale_drift,
                "The update of the position uses the momentum from before the first half step.",
            ),
            Mistake(
                lambda gradient, z, r, h, n_leaps: functions.leaps(gradient, z, r, h, 1),
                "This takes only one step. Is the `return` inside the loop, or does every step "
                "begin again from the start?",
            ),
            Mistake(
                lambda *arguments: functions.leaps(*arguments)[::-1],
                "These are the right two arrays in the wrong order. The position comes first.",
            ),
            Mistake(
                functions.leaps_with_momentum_reversed,
                "The final momentum is reversed. Some authors do that to simplify the proof, "
                "but here it should keep its sign.",
            ),
        ],
        hints=[
            "The body of the loop is the three lines of the display, in their order.",
            "Write `r = r + ...`, since `r += ...` would change the caller's array.",
        ],
    ),
    Derivation(
        "energy_error",
        given=[
            "h > 0",
            "v = r_0 - h z_0/2",
            "z_1 = z_0 + h v",
            "r_1 = v - h z_1/2",
            "H(z, r) = z^2/2 + r^2/2",
            "Delta = H(z_1, r_1) - H(z_0, r_0)",
        ],
        start="Delta",
        end="h^2 (z_1^2 - z_0^2)/8",
        hints=[
            "Write both r₀ and r₁ in terms of v. When you subtract their squares, v² cancels.",
            "What is left has v only in the product h v, which equals z₁ − z₀.",
        ],
        remark="Over many steps these terms cancel in pairs, and only the first and last remain.",
    ),
    Formula(
        "euler_area",
        answer=1 - h**2 * k,
        mistakes=[
            Mistake(
                1 + h**2 * k,
                "A determinant subtracts the product off the diagonal. The sign is already in k.",
            ),
            Mistake(
                1, "That would be so if the new r used the new z. Euler's step uses the old one."
            ),
            Mistake(1 + h**2, "That is right for N(0, 1), where k = −1. Give it for any `k`."),
            Mistake(1 - h * k, "Both of Euler's updates have a factor h, and they multiply."),
            Mistake(
                1 + h * k,
                "g depends on z, and not on r. So its derivative lies off the diagonal.",
            ),
        ],
        hints=[
            "Write a 2 × 2 matrix, as for the leapfrog. Its rows are the new z and the new r.",
            "Its columns are their derivatives in the old z and the old r. No entry is zero.",
        ],
    ),
    Function(
        "hmc_chain",
        answer=functions.hmc_chain,
        inputs=cases.runs,
        rebuilds=[hamiltonian.step, hamiltonian.hmc],
        mistakes=[
            Mistake(
                functions.chain_always_moving,
                "The chain accepts every proposal. If you do have a Metropolis test, check that "
                "the leapfrog has not overwritten the state that a rejection goes back to.",
            ),
            Mistake(
                functions.chain_without_momentum,
                "The test compares only the log densities. The energy has a second term, and "
                "the momentum at the end is not the one at the start.",
            ),
            Mistake(
                functions.chain_upside_down,
                "The energies are swapped. A proposal with less energy should always be accepted.",
            ),
            Mistake(functions.chain_without_the_half, "The kinetic energy lacks its factor ½."),
            Mistake(
                functions.chain_with_plus_log_p,
                "Look at the sign of log p in the energy. A high density means a low energy.",
            ),
            Mistake(
                functions.chain_of_moves_only,
                "Only accepted proposals are recorded. After a rejection the old state counts "
                "again, or the chain would spend too little time where it is hard to leave.",
            ),
            Mistake(
                functions.chain_with_its_start,
                "The start is recorded too. Return one state for each iteration.",
            ),
            Mistake(
                functions.chain_without_log_u,
                "This compares u itself with a difference of energies. Take the log of both sides.",
            ),
            Mistake(
                functions.chain_that_underflows,
                "This works until log p is near −2000. There each exponential is zero, and their "
                "ratio is NaN. Subtract the energies first.",
            ),
        ],
        hints=[
            "Write a small function for the energy. Loop over `zip(momenta, uniforms)`, and give "
            "the end of each trajectory new names, so that `z` and `r` still hold its start.",
            "In logs, the test is `np.log(u) < energy at the start - energy at the end`. Append "
            "the state outside the `if`.",
        ],
    ),
    Function(
        "gradient_in_units",
        answer=functions.gradient_in_units,
        inputs=cases.points_in_units,
        mistakes=[
            Mistake(
                lambda eps, gradient, m, L: gradient(m + L @ eps),
                "This is the gradient in z. The chain rule brings in a factor for dz/dε.",
            ),
            Mistake(
                lambda eps, gradient, m, L: L @ gradient(m + L @ eps),
                "εⱼ moves each zᵢ by Lᵢⱼ, so entry j should sum down a column of L, not a row.",
            ),
            Mistake(
                lambda eps, gradient, m, L: L.T @ gradient(eps),
                "`gradient` is a function of z, and here it is given ε.",
            ),
            Mistake(
                lambda eps, gradient, m, L: L.T @ gradient(L @ eps),
                "q's mean is missing from z. At ε = 0, z should be m.",
            ),
            Mistake(
                lambda eps, gradient, m, L: L.T @ gradient(m + eps @ L),
                "The gradient is taken at the wrong point: `eps @ L` is Lᵀε.",
            ),
            Mistake(
                lambda eps, gradient, m, L: np.linalg.solve(L, gradient(m + L @ eps)),
                "L⁻¹ turns a step in z into a step in ε. A gradient goes the other way: where q "
                "is wide, one unit of ε changes log p more.",
            ),
        ],
        hints=[
            "First find the z that `eps` stands for, and the gradient g there.",
            "By the chain rule, entry j is Σᵢ gᵢ ∂zᵢ/∂εⱼ. Write that as a matrix times g.",
        ],
    ),
    Function(
        "r_hat",
        answer=functions.r_hat,
        inputs=cases.several_chains,
        rebuilds=[chains.r_hat, chains.variances],
        mistakes=[
            Mistake(
                functions.r_hat_unsplit,
                "The chains are not cut in half, so a trend that all of them share is missed.",
            ),
            Mistake(
                lambda draws: functions.r_hat(draws) ** 2,
                "This is a ratio of variances, and R-hat is a ratio of sds.",
            ),
            Mistake(
                functions.r_hat_without_ddof,
                "NumPy's `var` divides by the number of values. Both variances need `ddof=1`.",
            ),
            Mistake(functions.r_hat_without_ddof_in_b, "B is a sample variance too: `ddof=1`."),
            Mistake(
                functions.r_hat_with_b_over_n,
                "B is divided by n. Most books do so, but their B is n times ours.",
            ),
            Mistake(functions.r_hat_without_shrinking, "The factor (n − 1)/n is missing."),
            Mistake(
                functions.r_hat_with_whole_length,
                "Here n is the length of a whole chain. It should be that of a half.",
            ),
        ],
        hints=[
            "Stack the first halves on top of the second halves, to get one row for each half.",
            "W averages `var(axis=1, ddof=1)` over the rows. B is a variance of `mean(axis=1)`.",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "Metropolis does make more proposals. See below how far each one goes.",
            "b": "They do have the same budget. See below what each achieves with it.",
            "c": "A trajectory goes further than a random step, and costs more. See below.",
            "d": "Then a trajectory must go much further than a random step. See below.",
        },
        hints=[
            "In 89 dimensions, how large can a random step be, if it is to be accepted?",
            "A random walk needs about n² steps to travel n times the length of a step.",
        ],
    ),
    Formula(
        "largest_step",
        answer=2 / sp.sqrt(1 / sigma**2 + 1 / s**2),
        mistakes=[
            Mistake(
                2 * sp.sqrt(sigma**2 + s**2),
                "This adds the variances. The prior and the measurement each narrow z, so it is "
                "their precisions that add.",
            ),
            Mistake(2 * sigma, "That is the limit for a small σ. The measurement narrows z too."),
            Mistake(
                2 / (1 / sigma**2 + 1 / s**2), "The limit is set by an sd, and this has a variance."
            ),
            Mistake(
                1 / sp.sqrt(1 / sigma**2 + 1 / s**2),
                "That is the sd of z given the rest. How many sds may a step be?",
            ),
            Mistake(
                2 * sp.sqrt(1 / sigma**2 + 1 / s**2),
                "The root belongs in the denominator: a narrower posterior needs shorter steps.",
            ),
        ],
        hints=[
            "Two terms of the log joint have this z in them. What multiplies −z²/2 in their sum?",
            "That is a precision. Turn it into an sd, and use the limit on h for a normal.",
        ],
    ),
    Written(
        "explain",
        hints=[
            "Which density is in the energy of the Metropolis test: q, or the model's own?",
            "A mass matrix is one linear map for the whole space. Compare the funnel's neck with "
            "its wide part, using Exercise #largest_step.",
        ],
    ),
]
