import numpy as np
import pytest

from relight.stage.bounce import Bounce
from relight.stage.person import Person
from relight.stage.surface import Paint, plain_surface
from relight.stage.visibility import trace_camera

FAR_ABOVE = np.float32([[0, 1e5, 0]])


def sheet(corners, albedo):
    def paint(attributes):
        return Paint(np.tile(np.float32(albedo), (len(attributes), 1)), 0.5, 0.03)

    return plain_surface(np.float32(corners), np.int32([[0, 1, 2, 3]]), paint)


def wall():
    return sheet([(-250, -250, 0), (250, -250, 0), (250, 250, 0), (-250, 250, 0)], (0.01,) * 3)


def shelf(height, albedo):
    corners = [(-250, height, 0), (-250, height, 250), (250, height, 250), (250, height, 0)]
    return sheet(corners, albedo)


def bounced(*surfaces, lamp=FAR_ABOVE):
    points = trace_camera(Person(list(surfaces), np.eye(3), 100), 96)
    return Bounce(points, np.random.default_rng(0)).incoming(lamp)


def test_a_lit_floor_fills_half_of_a_walls_view_with_its_colour():
    colour = np.array([0.8, 0.4, 0.2])
    low_on_the_wall = bounced(wall(), shelf(-10, colour))[45:65].reshape(-1, 3)
    np.testing.assert_allclose(low_on_the_wall.mean(0), colour / 2, rtol=0.08)
    assert low_on_the_wall[:, 0].std() < 0.02


def test_the_dark_side_of_a_lit_surface_gives_no_light():
    under_the_shelf = bounced(wall(), shelf(10, (0.8,) * 3))[35:]
    assert under_the_shelf.max() == pytest.approx(0, abs=1e-3)


def test_a_flat_surface_does_not_light_itself():
    assert not bounced(wall(), lamp=np.float32([[0, 0, 150]])).any()
