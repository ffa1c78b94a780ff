import numpy as np
from sklearn.neural_network import MLPRegressor

from vi_helpers.inference import network


def test_the_outputs_are_scikit_learns_for_the_same_weights():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(6, 3))
    theirs = MLPRegressor(hidden_layer_sizes=(5, 4), activation="tanh", random_state=0)
    theirs.partial_fit(inputs, rng.normal(size=(6, 2)))
    layers = list(zip(theirs.coefs_, theirs.intercepts_, strict=True))
    np.testing.assert_allclose(network.forward(layers, inputs), theirs.predict(inputs))


def test_a_new_layer_keeps_the_size_of_its_inputs_unless_it_is_scaled():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(200, 100))
    assert 0.9 < network.forward(network.initial([100, 50], rng), inputs).std() < 1.1
    assert not network.forward(network.initial([100, 8, 2], rng, last_scale=0), inputs).any()
