"""The sampled product, and the derivation against a list of all the outcomes.

A right answer fails each statistical assertion with probability below 1e-8.
"""

from itertools import product

import numpy as np
import pytest
from numpy.random import default_rng

from lib.public.compare import assert_close

SHAPES = [(2, 4, 3, 1), (3, 3, 3, 2), (4, 2, 2, 3)]  # m, n, r, c


def factors(m, n, r):
    rng = default_rng([m, n, r])
    return rng.normal(size=(m, n)), rng.normal(size=(n, r)), rng.dirichlet(np.full(n, 3.0))


def enumerated_error(A, B, probs, c):
    total = 0.0
    for draws in product(np.flatnonzero(probs), repeat=c):
        C = np.mean([np.outer(A[:, j], B[j]) / probs[j] for j in draws], axis=0)
        total += np.prod(probs[list(draws)]) * np.sum((C - A @ B) ** 2)
    return total


def minimizer(A, B):
    sizes = np.array([np.linalg.norm(np.outer(a, b)) for a, b in zip(A.T, B, strict=True)])
    return sizes / sizes.sum()


def diagonal(student, probs, c, rng):
    """For A = B = I, entry j of the diagonal is the weight that term j was given."""
    identity = np.eye(len(probs))
    C = np.asarray(student.sampled_product(identity, identity, probs, c, rng))
    assert C.shape == identity.shape, f"The result has shape {C.shape}, not {identity.shape}."
    return np.diag(C)


@pytest.mark.exercise("sampled_product")
@pytest.mark.parametrize("c", [1, 7])
def test_weighted_mean_of_c_terms(student, c):
    """The result is the mean of c rank-one terms, each divided by its probability."""
    A, B, probs = factors(3, 5, 4)
    C = np.asarray(student.sampled_product(A, B, probs, c, default_rng(0)))
    assert C.shape == (3, 4), f"The result has shape {C.shape}, not (3, 4)."
    terms = np.einsum("ij,jk->ikj", A, B).reshape(12, 5) / (c * probs)
    counts = np.round(np.linalg.lstsq(terms, C.ravel())[0])
    assert np.allclose(terms @ counts, C.ravel()), "The terms do not have these weights."
    assert counts.min() >= 0 and counts.sum() == c, f"It holds {counts.sum():g} terms, not {c}."


@pytest.mark.exercise("sampled_product")
def test_many_draws_approach_the_product(student):
    """Many draws give nearly A B, also when a zero term has probability 0."""
    A, probs = np.diag([1.0, 2.0, 0.0, 3.0]), np.array([0.1, 0.6, 0.0, 0.3])
    C = student.sampled_product(A, np.eye(4)[::-1], probs, 20000, default_rng(1))
    assert_close(C, A[:, ::-1], rtol=0, atol=0.25)  # at least 7.7 deviations of each entry


@pytest.mark.exercise("sampled_product")
def test_draws_are_independent(student):
    """The draws are independent, so some terms come up twice and others never."""
    weights = diagonal(student, np.full(100, 0.01), 100, default_rng(2))
    seen = np.count_nonzero(weights)  # mean 63.4, deviation 3.1
    assert 40 <= seen <= 86, f"100 draws from 100 equally likely terms hit {seen} of them."


@pytest.mark.exercise("sampled_product")
def test_draws_come_from_the_generator(student):
    """Equal generators give equal results, and a second call on one generator draws afresh."""
    probs, rng = np.full(40, 1 / 40), default_rng(3)
    first, second = diagonal(student, probs, 20, rng), diagonal(student, probs, 20, rng)
    assert not np.allclose(first, second), "Two calls in a row drew the same terms."
    assert_close(diagonal(student, probs, 20, default_rng(3)), first, what="the repeated result")


@pytest.mark.exercise("sampling_error")
@pytest.mark.parametrize(("m", "n", "r", "c"), SHAPES)
def test_error_of_any_probabilities(student, m, n, r, c):
    """The result is the mean of ||C - A B||_F^2 over all the outcomes of the draws."""
    A, B, probs = factors(m, n, r)
    assert_close(student.sampling_error(A, B, probs, c), enumerated_error(A, B, probs, c))


@pytest.mark.exercise("best_probabilities")
@pytest.mark.parametrize(("m", "n", "r"), [(2, 4, 3), (3, 3, 3), (4, 6, 2)])
def test_no_probabilities_do_better(student, m, n, r):
    """The probabilities sum to 1 and make the error least; a zero term gets none."""
    A, B, _ = factors(m, n, r)
    B[4:5] = 0
    assert_close(student.best_probabilities(A, B), minimizer(A, B))


@pytest.mark.exercise("least_error")
@pytest.mark.parametrize(("m", "n", "r", "c"), SHAPES)
def test_error_of_the_best_probabilities(student, m, n, r, c):
    """The result is the mean of ||C - A B||_F^2 under the best probabilities."""
    A, B, _ = factors(m, n, r)
    B[3:] = 0
    assert_close(student.least_error(A, B, c), enumerated_error(A, B, minimizer(A, B), c))
