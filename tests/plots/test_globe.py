import numpy as np
import pytest

from vi_helpers.plots.globe import RADIUS, Globe, as_map, circle, length, on_sphere


@pytest.mark.parametrize(("latitude", "gap"), [(0, 90), (40, 120), (80, 170)])
def test_the_routes_have_the_lengths_of_spherical_trigonometry(latitude, gap):
    scene = Globe()
    scene.show(latitude, gap)
    straight, shortest = (length(on_sphere(*line.get_data())) for line in scene.moving[2:])
    cos_lat, angle = np.cos(np.radians(latitude)), np.radians(gap)
    assert straight == pytest.approx(RADIUS * cos_lat * angle, rel=1e-4)
    assert shortest == pytest.approx(2 * RADIUS * np.arcsin(cos_lat * np.sin(angle / 2)), rel=1e-4)


def test_at_sixty_degrees_the_map_makes_a_circle_twice_as_wide_as_high():
    width, height = np.ptp(as_map(circle(30, 60, 50)), axis=1)
    assert width / height == pytest.approx(2, rel=0.01)
